import { imageSize } from "image-size";
import { Failure, orUndefined } from "../../base/failure.ts";
import { byteSize, grouped } from "../../base/wording.ts";
import { RegularFile } from "../../files/read/regular_file.ts";
import type { CheckedPath } from "../../policy/paths.ts";

const MAX_BYTES = 64 * 1024 * 1024;
const MAX_PIXELS = 50_000_000;

export interface Picture {
  readonly bytes: Uint8Array;
  readonly type: "png" | "jpg";
  /** In pixels, as it is shown. */
  readonly width: number;
  readonly height: number;
  /** Degrees clockwise by which a camera asks for it to be turned. */
  readonly rotation: number;
}

/** `paths` are by their address in the Markdown. */
export function loadPictures(paths: ReadonlyMap<string, CheckedPath>): Map<string, Picture> {
  let left = MAX_BYTES;
  return new Map([...paths].map(([address, path]) => {
    using file = new RegularFile(path);
    if ((left -= file.size) < 0) {
      throw new Failure("limit", `The pictures are more than ${byteSize(MAX_BYTES)} together.`);
    }
    const bytes = file.slice(0, file.size);
    const type = ({ "8950": "png", ffd8: "jpg" } as const)[bytes.subarray(0, 2).toHex()];
    const { width = 0, height = 0, orientation = 1 } = type && orUndefined(() => imageSize(bytes)) || {};
    if (!type || width * height === 0) {
      throw new Failure("input", `${path} is not a PNG or JPEG picture. Convert it to one.`);
    }
    if (width * height > MAX_PIXELS) {
      throw new Failure("limit", `${path} has more than ${grouped(MAX_PIXELS)} pixels.`);
    }
    const rotation = [0, 0, 180, 180, 90, 90, 270, 270][orientation - 1] ?? 0;
    return [address, {
      bytes,
      type,
      rotation,
      ...rotation % 180 ? { width: height, height: width } : { width, height },
    }];
  }));
}
