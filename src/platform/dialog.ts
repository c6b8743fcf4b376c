/** A native window with read-only text and buttons. The text travels as data, never as part of a script. */
import { Buffer } from "node:buffer";
import type { Host } from "./host.ts";
import { kdialogMenu, kdialogViewer, READ_ALL } from "./kdialog.ts";
import { type AllowedFolders, type Environment, findProgram, outputOf, trustedPath } from "./programs.ts";

export interface Dialog {
  readonly title: string;
  readonly text: string;
  /** Shown after the text, but only by programs that take it on standard input. */
  readonly privateText: string;
  /** The button that Enter presses. */
  readonly safeButton: string;
  readonly otherButtons: readonly string[];
}

export interface DialogProgram {
  readonly command: string;
  readonly args: readonly string[];
  readonly input: string;
  /** The pressed button's label is printed, except that zenity reports its default button only by success. */
  readonly onSilentSuccess?: string;
}

const TRIAL_MS = 15_000;

const MAC_SCRIPT = `
ObjC.import("Cocoa");
const app = $.NSApplication.sharedApplication;
app.setActivationPolicy(1);
const frame = $.NSMakeRect(0, 0, 720, 400);
const view = $.NSTextView.alloc.initWithFrame(frame);
view.editable = false;
view.font = $.NSFont.userFixedPitchFontOfSize(11);
view.string = dialog.text;
const scroller = $.NSScrollView.alloc.initWithFrame(frame);
scroller.hasVerticalScroller = true;
scroller.documentView = view;
const alert = $.NSAlert.alloc.init;
alert.messageText = dialog.title;
alert.accessoryView = scroller;
dialog.buttons.forEach((label) => alert.addButtonWithTitle(label));
alert.window.level = 8;
app.activateIgnoringOtherApps(true);
dialog.buttons[Number(alert.runModal) - 1000];`;

const WINDOWS_SCRIPT = `
$dialog = [Text.Encoding]::UTF8.GetString([Convert]::FromBase64String([Console]::In.ReadToEnd())) | ConvertFrom-Json
Add-Type -AssemblyName System.Windows.Forms, System.Drawing
[Windows.Forms.Application]::EnableVisualStyles()
$form = New-Object Windows.Forms.Form -Property @{
  Text = $dialog.title; Width = 860; Height = 600; TopMost = $true; StartPosition = 'CenterScreen' }
$text = New-Object Windows.Forms.TextBox -Property @{
  Multiline = $true; ReadOnly = $true; ScrollBars = 'Vertical'; Dock = 'Fill'; TabStop = $false
  Font = (New-Object Drawing.Font 'Consolas', 10); Text = $dialog.text.Replace("\`n", "\`r\`n") }
$row = New-Object Windows.Forms.FlowLayoutPanel -Property @{ Dock = 'Bottom'; FlowDirection = 'RightToLeft'; AutoSize = $true }
foreach ($label in $dialog.buttons) {
  $button = New-Object Windows.Forms.Button -Property @{ Text = $label; AutoSize = $true }
  $button.Add_Click({ [Console]::Out.Write($this.Text); $form.Close() })
  $row.Controls.Add($button)
}
$form.Controls.AddRange(@($text, $row))
$form.AcceptButton = $row.Controls[0]
$form.Add_Shown({ $form.Activate(); $row.Controls[0].Focus() })
[void]$form.ShowDialog()`;

function linuxPrograms(dialog: Dialog, text: string): DialogProgram[] {
  const { title, safeButton, otherButtons } = dialog;
  const zenity = {
    command: "zenity",
    args: ["--text-info", `--title=${title}`, "--width=860", "--height=520", "--font=monospace 10", "--modal"]
      .concat(
        `--ok-label=${safeButton}`,
        "--cancel-label=Later",
        otherButtons.map((label) => `--extra-button=${label}`),
      ),
    input: text,
    onSilentSuccess: safeButton,
  };
  // kdialog takes a menu's text only as an argument, which other programs can read.
  const menu = kdialogMenu(title, dialog.text, [safeButton, ...otherButtons]);
  return [zenity, { command: "kdialog", args: menu, input: "" }];
}

/** The programs that could show `dialog` on this host, best first. */
export function dialogPrograms(dialog: Dialog, host: Host): DialogProgram[] {
  const text = `${dialog.text}\n\n${dialog.privateText}`;
  const json = JSON.stringify({
    title: dialog.title,
    text,
    buttons: [dialog.safeButton, ...dialog.otherButtons],
  });
  if (host.os === "darwin") {
    return [{
      command: "/usr/bin/osascript",
      args: ["-l", "JavaScript"],
      input: `const dialog = ${json};${MAC_SCRIPT}`,
    }];
  }
  if (host.os === "windows") {
    return [{
      command: `${
        host.env("SystemRoot") ?? "C:\\Windows"
      }\\System32\\WindowsPowerShell\\v1.0\\powershell.exe`,
      args: [
        "-NoProfile",
        "-STA",
        "-EncodedCommand",
        Buffer.from(WINDOWS_SCRIPT, "utf16le").toString("base64"),
      ],
      input: Buffer.from(json).toString("base64"),
    }];
  }
  return host.env("DISPLAY") || host.env("WAYLAND_DISPLAY") ? linuxPrograms(dialog, text) : [];
}

/** The programs that could show a dialog here, best first. */
export function dialogCommands(host: Host): string[] {
  const blank = { title: "", text: "", privateText: "", safeButton: "", otherButtons: [] };
  return dialogPrograms(blank, host).map(({ command }) => command);
}

export function canShowDialog(host: Host): boolean {
  return dialogCommands(host).some((command) => findProgram(command, { PATH: host.env("PATH") ?? "" }));
}

/** Whether a Linux dialog program reaches the display in `env`. A window may flash. */
export async function dialogOpens(env: Environment): Promise<boolean> {
  const zenity = findProgram("zenity", env);
  const [program, ...args] = zenity ? [zenity, "--progress", "--auto-close"] : ["kdialog", "--version"];
  return await outputOf(program, args, { env, timeoutMs: TRIAL_MS }) !== undefined;
}

/** What the program answers. Null if it cannot be started. */
async function answerOf(
  { command, args, input, onSilentSuccess }: DialogProgram,
  PATH: string,
  signal: AbortSignal,
): Promise<string | undefined | null> {
  let child: Deno.ChildProcess;
  try {
    const program = findProgram(command, { PATH });
    if (program === undefined) return null;
    child = new Deno.Command(program, {
      args: [...args],
      stdin: "piped",
      stdout: "piped",
      stderr: "null",
      signal,
    }).spawn();
  } catch {
    return null;
  }
  new Blob([input]).stream().pipeTo(child.stdin).catch(() => {});
  const { success, stdout } = await child.output();
  if (signal.aborted) return undefined;
  return new TextDecoder().decode(stdout).trim() || (success ? onSilentSuccess : undefined);
}

/** The label of the pressed button. Undefined if the window was closed, by `signal` too, or could not open. */
export async function showDialog(
  dialog: Dialog,
  host: Host,
  signal: AbortSignal,
  paths: AllowedFolders,
): Promise<string | undefined> {
  for (const program of dialogPrograms(dialog, host)) {
    // A program that a tool had planted in an allowed folder would answer for the person.
    const path = trustedPath(program.command, host.env("PATH"), paths);
    let answer = await answerOf(program, path, signal);
    while (answer === READ_ALL) {
      await answerOf({ command: program.command, ...kdialogViewer(dialog.title, dialog.text) }, path, signal);
      answer = signal.aborted ? undefined : await answerOf(program, path, signal);
    }
    if (answer !== null) return answer;
  }
  return undefined;
}
