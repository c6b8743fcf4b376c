/** The console's form, in which the key is typed where no model sees it. */
import { Failure } from "../../../base/failure.ts";
import type { SetupField, SetupForm } from "../../../gate/setup_form.ts";
import { whoUses } from "../connection/bound_folders.ts";
import { readProject, SCOPE_NAMES, SCOPE_SETS } from "../connection/project.ts";
import { credentialsOf, portalOrigin } from "../connection/setup.ts";
import { bind, projectFolder } from "./binding.ts";

const flag = (name: string, label: string, on = false): SetupField => ({
  name,
  label,
  kind: "flag",
  value: `${on}`,
});

export const portalForm: SetupForm = {
  id: "portal",
  title: "Zuar Portal",
  description:
    "Binds a project folder to a portal. The key is checked with a real login, then kept in that folder's " +
    ".zuar-portal/config.json, which git ignores and no tool can read.",

  async read({ call, parameter }) {
    const folder = await projectFolder(call, parameter).catch((error) =>
      parameter ? Promise.reject(error) : undefined
    );
    const { portal, binding, safety, tools, vc, browser } = (folder && readProject(folder)?.file) || {};
    const url = binding?.url ?? portal?.url;
    return {
      status: folder && url
        ? `${folder} is bound to ${url}.${whoUses(call.server, folder)}`
        : "Not bound to a portal yet.",
      fields: [
        { name: "folder", label: "Project folder", kind: "text", value: folder },
        {
          name: "url",
          label: "Portal URL",
          kind: "text",
          value: portal?.url,
          placeholder: "https://name.zuarbase.net",
        },
        {
          name: "apiKey",
          label: "API key",
          kind: "secret",
          stored: Boolean(portal?.apiKey),
          help: "In the portal: Admin > Auth > API Keys.",
        },
        {
          name: "userId",
          label: "User ID",
          kind: "text",
          value: portal?.userId,
          help: "The UUID of the key's user.",
        },
        flag("readOnly", "Read only", safety?.readOnly),
        flag("allowDataWrites", "Allow changes to datasources and databases", safety?.allowDataWrites),
        flag("allowAdminWrites", "Allow changes to accounts and settings", safety?.allowAdminWrites),
        ...SCOPE_NAMES.map((set) =>
          flag(`scope_${set}`, `Access: ${SCOPE_SETS[set]}`, !tools?.disable?.includes(set))
        ),
        {
          name: "dir",
          label: "History folder",
          kind: "text",
          value: vc?.dir,
          help: "A git repository. Left empty, personal-mcp keeps one of its own.",
        },
        {
          name: "remote_url",
          label: "History remote",
          kind: "text",
          value: vc?.remote_url,
          help: "An https or ssh URL. It is tried before anything is saved.",
        },
        { name: "token", label: "Token for that remote", kind: "secret", stored: Boolean(vc?.token) },
        flag("push", "Push the history after each change", vc?.push),
        flag(
          "claudeInChrome",
          "The agent can look at pages, with Claude for Chrome",
          browser?.claudeInChrome,
        ),
      ],
    };
  },

  async submit(values, { call, parameter }) {
    const text = (name: string) => values[name]?.trim() || undefined;
    const on = (name: string) => values[name] === "true";
    const folder = await projectFolder(call, text("folder") ?? parameter);
    const file = readProject(folder)?.file ?? {};
    const { portal, vc } = file;
    // A stored secret is kept only for the address that it was given for.
    const url = text("url");
    const samePortal = url && portal?.url && portalOrigin(url) === portalOrigin(portal.url);
    const apiKey = values.apiKey === undefined && samePortal ? portal.apiKey : text("apiKey");
    const token = values.token === undefined && text("remote_url") === vc?.remote_url
      ? vc?.token
      : text("token");
    const credentials = credentialsOf("The form", { url, apiKey, userId: text("userId") });
    if (credentials === undefined) {
      throw new Failure("input", "Fill in the portal's URL, the API key and the user ID.");
    }
    return bind(call, folder, credentials, {
      ...file,
      safety: {
        readOnly: on("readOnly"),
        allowDataWrites: on("allowDataWrites"),
        allowAdminWrites: on("allowAdminWrites"),
      },
      tools: { ...file.tools, disable: SCOPE_NAMES.filter((set) => values[`scope_${set}`] === "false") },
      vc: { ...vc, dir: text("dir"), push: on("push"), remote_url: text("remote_url"), token },
      browser: { claudeInChrome: on("claudeInChrome") },
    });
  },
};
