import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { crc32 } from "node:zlib";
import { run, testWith } from "../support/programs.ts";
import { Workspace } from "../support/workspace.ts";

/** An EXIF segment that says "turn a quarter clockwise", as a phone that is held upright writes. */
const UPRIGHT = Buffer.from(
  "ffe100224578696600004d4d002a00000008000101120003000000010006000000000000",
  "hex",
);

testWith(["convert", "identify"], "pictures arrive as hosts take them", async (t) => {
  await using ws = new Workspace();
  const agent = await ws.connect();
  const draw = (
    name,
    ...args
  ) => (run("convert", [...args, ws.path(name)]), Deno.readFileSync(ws.path(name)));
  /** The format and size that the model gets, as another program reads them. */
  const sent = async (name) => {
    const { content: [{ data, mimeType }], isError, text } = await agent.call("fs_read_media", {
      path: ws.path(name),
    });
    assert.ok(!isError && data.length < 1e6, text);
    const facts = run("identify", ["-format", "%m %wx%h", ws.write("sent", Buffer.from(data, "base64"))]);
    assert.equal(mimeType, `image/${facts.split(" ")[0].toLowerCase()}`);
    return facts;
  };

  await t.step("a phone photo is scaled and turned upright", async () => {
    const photo = draw("photo.jpg", "-size", "2100x700", "xc:", "+noise", "Random");
    ws.write("photo.jpg", Buffer.concat([photo.subarray(0, 2), UPRIGHT, photo.subarray(2)]));
    const [, width, height] = /^JPEG (\d+)x(\d+)$/.exec(await sent("photo.jpg"));
    assert.ok(height <= 2000 && height > 1000 && Math.abs(height / width - 3) < 0.02, `${width}x${height}`);
  });

  await t.step("a screenshot stays sharp, and other kinds are converted", async () => {
    draw("retina.png", "-size", "3000x300", "xc:white");
    assert.equal(await sent("retina.png"), "PNG 2000x200");
    for (
      const [kind, format] of [["bmp", "PNG"], ["tiff", "PNG"], ["heic", "JPEG"], ["gif", "GIF"], [
        "webp",
        "WEBP",
      ]]
    ) {
      draw(`a.${kind}`, "rose:");
      assert.equal(await sent(`a.${kind}`), `${format} 70x46`);
    }
  });

  await t.step("a damaged or enormous one gets a clear answer", async () => {
    const png = Buffer.from(draw("a.png", "rose:"));
    await agent.fails("fs_read_media", { path: ws.write("cut.png", png.subarray(0, 900)) }, /is damaged/);
    const cut = ws.write("cut.jpg", draw("a.jpg", "rose:").subarray(0, 900));
    assert.match(await agent.ok("fs_read_media", { path: cut }), /the file is damaged/);
    for (const at of [16, 20]) png.writeUInt32BE(20_000, at);
    png.writeUInt32BE(crc32(png.subarray(12, 29)), 29);
    await agent.fails("fs_read_media", { path: ws.write("huge.png", png) }, /megapixels|is damaged/);
    assert.equal(await sent("a.png"), "PNG 70x46");
  });
});
