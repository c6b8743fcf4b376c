# Reads one base64 command line a line, and answers each with its syntax tree as a line of JSON.
function Get-Detail($node) {
  switch ($node.GetType().Name) {
    'StringConstantExpressionAst' { $node.Value }
    'CommandParameterAst' { $node.ParameterName }
    'VariableExpressionAst' { $node.VariablePath.UserPath }
    'BinaryExpressionAst' { $node.Operator }
    'UnaryExpressionAst' { $node.TokenKind }
    'MemberExpressionAst' { if ($node.Static) { 'Static' } }
    'InvokeMemberExpressionAst' { if ($node.Static) { 'Static' } }
    'PipelineAst' { if ($node.Background) { 'Background' } }
    'CommandAst' { $aliases[[string]$node.GetCommandName()] }
  }
}

$aliases = @{}
Get-Alias | ForEach-Object { $aliases[$_.Name] = $_.Definition }
$utf8 = [Text.UTF8Encoding]::new($false)
while ($null -ne ($line = [Console]::In.ReadLine())) {
  $errors = $null
  $source = $utf8.GetString([Convert]::FromBase64String($line))
  $root = [Management.Automation.Language.Parser]::ParseInput($source, [ref]$null, [ref]$errors)
  $ids = [Collections.Generic.Dictionary[object, int]]::new()
  $nodes = @($root.FindAll({ $true }, $true))
  for ($i = 0; $i -lt $nodes.Count; $i++) { $ids[$nodes[$i]] = $i }
  $rows = foreach ($node in $nodes) {
    $parent = if ($node.Parent -and $ids.ContainsKey($node.Parent)) { $ids[$node.Parent] } else { -1 }
    , @($parent, $node.GetType().Name, $node.Extent.StartOffset, $node.Extent.EndOffset, [string](Get-Detail $node))
  }
  $reply = @{ errors = @($errors | ForEach-Object { $_.Message }); rows = @($rows) }
  [Console]::Out.WriteLine([Convert]::ToBase64String($utf8.GetBytes((ConvertTo-Json $reply -Compress -Depth 4))))
}
