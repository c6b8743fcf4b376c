import * as z from "zod";
import { reads } from "../../../gate/path_effects.ts";
import { defineTool } from "../../../gate/tool.ts";

export const fsReadMedia = defineTool({
  name: "fs_read_media",
  description: "Read an image or a sound.",
  manual: "The type comes from the file's first bytes, not its name. At most `security.max_media_bytes`. " +
    "A picture is turned upright and [scaled or converted to what hosts take](../hosts.md#results); a sound may have 6 MB. " +
    "A file with a recognised secret in its bytes is refused, since media cannot be redacted.",
  impact: "read",
  input: { path: z.string() },
  effects: ({ path }) => reads(path),
  async run(path, _, call) {
    const { mimeType, data, about } = await call.job("read.media", {
      path,
      limit: call.config.security.max_media_bytes,
    });
    const type = mimeType.startsWith("image/") ? "image" : "audio";
    return { text: `${path} (${about})`, media: [{ type, mimeType, data }] };
  },
});
