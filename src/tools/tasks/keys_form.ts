import { counted } from "../../base/wording.ts";
import type { SetupForm } from "../../gate/setup_form.ts";
import { providersOf, storeKeys } from "./providers.ts";

export const keysForm: SetupForm = {
  id: "provider-keys",
  title: "Model providers",
  description: "Keys for delegated tasks. Each is sent only to its own provider, and is never shown again.",
  read: ({ call: { server } }) => ({
    fields: providersOf(server.settings).map(({ id, name, base_url, needs_key, key }) => ({
      name: id,
      label: name,
      help: needs_key ? base_url : `${base_url} (a key is optional)`,
      kind: "secret",
      stored: key !== undefined,
    })),
  }),
  submit(values, { call: { server: { settings } } }) {
    const changed = providersOf(settings).filter(({ id }) => values[id] !== undefined);
    storeKeys(settings, changed.map(({ id }) => [id, values[id] || undefined]));
    return `${counted(changed.length, "key")} changed.`;
  },
};
