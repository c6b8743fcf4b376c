# Makes Windows PowerShell 5.1 read and write files as PowerShell 7 does: in UTF-8, with no new BOM.
# By itself it writes UTF-16 for > and >>, and ANSI for Set-Content (about_Character_Encoding). Its only UTF-8
# adds a BOM, so each writer gets a proxy that takes that off again. > and >> look Out-File up by name.
$PSDefaultParameterValues['Get-Content:Encoding'] = 'utf8'
try {
  function Get-PersonalMcpFile($given) {
    $paths = foreach ($path in @($given.FilePath) + @($given.Path) -ne $null) {
      if ($path -match '[*?]') { Convert-Path $path } else { $path }
    }
    foreach ($path in @($paths) + @($given.LiteralPath) -ne $null) {
      $provider = $drive = $null
      $file = $ExecutionContext.SessionState.Path.GetUnresolvedProviderPathFromPSPath($path, [ref]$provider, [ref]$drive)
      if ($provider.Name -ne 'FileSystem') { continue }
      $head = [byte[]]::new(3)
      try {
        $stream = [IO.File]::Open($file, 'Open', 'Read', 'ReadWrite')
        $null = $stream.Read($head, 0, 3)
        $stream.Dispose()
      } catch {}
      @{ Path = $file; Head = [BitConverter]::ToString($head) }
    }
  }
  $personalMcpBegin = {
    $personalMcpFiles = @(if (-not $PSBoundParameters.ContainsKey('Encoding')) { Get-PersonalMcpFile $PSBoundParameters })
    if ($personalMcpFiles) {
      $PSBoundParameters.Encoding = if ($personalMcpFiles[0].Head -like 'FF-FE-*') { 'unicode' } else { 'utf8' }
    }
  }
  $personalMcpEnd = {
    foreach ($personalMcpFile in $personalMcpFiles) {
      if ($personalMcpFile.Head -eq 'EF-BB-BF') { continue }
      if ((Get-PersonalMcpFile @{ LiteralPath = $personalMcpFile.Path }).Head -ne 'EF-BB-BF') { continue }
      $personalMcpBytes = [IO.File]::ReadAllBytes($personalMcpFile.Path)
      $personalMcpStream = [IO.File]::Open($personalMcpFile.Path, 'Open', 'Write')
      $personalMcpStream.Write($personalMcpBytes, 3, $personalMcpBytes.Length - 3)
      $personalMcpStream.SetLength($personalMcpBytes.Length - 3)
      $personalMcpStream.Dispose()
    }
  }
  Microsoft.PowerShell.Core\Get-Command Out-File, Set-Content, Add-Content -CommandType Cmdlet | ForEach-Object {
    Set-Item ('function:' + $_.Name) ([Management.Automation.ProxyCommand]::Create($_).
      Replace('$outBuffer = $null', [string]$personalMcpBegin + '; $outBuffer = $null').
      Replace('$steppablePipeline.End()', '$steppablePipeline.End(); ' + $personalMcpEnd))
  }
} catch {
  # Constrained language mode allows no proxy. A BOM does less harm than UTF-16.
  'Out-File', 'Set-Content', 'Add-Content' | ForEach-Object { $PSDefaultParameterValues[$_ + ':Encoding'] = 'utf8' }
}
