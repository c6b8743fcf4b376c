/** Makes a picture one that every host and model takes. Loaded on first use: ImageMagick is large. */
import {
  AlphaAction,
  ColorSpace,
  type IMagickImage,
  initializeImageMagick,
  MagickColors,
  MagickError,
  MagickErrorSeverity,
  MagickFormat,
  MagickImage,
  MagickImageInfo,
  MagickReadSettings,
  Orientation,
} from "@imagemagick/magick-wasm";
import { Failure } from "../../base/failure.ts";
import { magickWasm } from "./magick_wasm.ts";

/** As Base64 this is under the 1 MB that Claude Desktop takes. */
const MAX_BYTES = 700_000;
/** Claude refuses a longer side once a conversation has more than 20 pictures. */
const MAX_SIDE = 2000;
/** Decoding takes about four bytes a pixel. JPEG is decoded at a fraction of its size, so it may have more. */
const MAX_MEGAPIXELS = { jpeg: 400, other: 110 };
const TAKEN_BY_HOSTS = ["png", "jpeg", "gif", "webp"];
/** The other kinds are often screenshots, whose text JPEG would blur. */
const PHOTOS = ["jpeg", "heic", "avif"];
const JPEG_QUALITY = 82;

export interface Picture {
  readonly mimeType: string;
  readonly bytes: Uint8Array;
  /** What was done to it. Left out if these are the file's own bytes. */
  readonly changed?: string;
}

await initializeImageMagick(magickWasm());

function encoded(image: IMagickImage, kind: string): Picture {
  const as = (format: MagickFormat) => ({
    mimeType: `image/${format.toLowerCase()}`,
    bytes: image.write(format, (data) => data.slice()),
  });
  const png = PHOTOS.includes(kind) ? undefined : as(MagickFormat.Png);
  if (png && png.bytes.length <= MAX_BYTES) return png;
  image.backgroundColor = MagickColors.White;
  image.alpha(AlphaAction.Remove);
  image.quality = JPEG_QUALITY;
  while (true) {
    const jpeg = as(MagickFormat.Jpeg);
    if (jpeg.bytes.length <= MAX_BYTES) return jpeg;
    shrink(image, Math.max(image.width, image.height) * 0.95 * Math.sqrt(MAX_BYTES / jpeg.bytes.length));
  }
}

function shrink(image: IMagickImage, side: number): void {
  if (Math.max(image.width, image.height) > side) image.resize(Math.floor(side), Math.floor(side));
}

function fit(bytes: Uint8Array, kind: string, path: string): Picture {
  // With the format named, ImageMagick never picks one of its other decoders by the content.
  const settings = new MagickReadSettings({
    format: kind.toUpperCase() as MagickFormat,
    frameIndex: 0,
    frameCount: 1,
  });
  const { width, height } = MagickImageInfo.create(bytes, settings);
  const most = MAX_MEGAPIXELS[kind === "jpeg" ? kind : "other"];
  if (width * height > most * 1e6) {
    throw new Failure(
      "limit",
      `${path} is ${width}×${height}, over ${most} megapixels. Scale it down first.`,
    );
  }
  const scale = MAX_SIDE / Math.max(width, height);
  if (scale < 1) settings.setDefine("jpeg:size", `${Math.ceil(width * scale)}x${Math.ceil(height * scale)}`);
  // Even a picture that passes as it is gets decoded, because a damaged one can end a conversation.
  const image = MagickImage.create();
  let isDamaged = false;
  image.onWarning = ({ error }) => isDamaged ||= error.severity === MagickErrorSeverity.CorruptImageWarning;
  try {
    image.read(bytes, settings);
    const isUpright = image.orientation <= Orientation.TopLeft;
    const isTaken = TAKEN_BY_HOSTS.includes(kind) && image.colorSpace !== ColorSpace.CMYK && !isDamaged;
    if (isTaken && isUpright && scale >= 1 && bytes.length <= MAX_BYTES) {
      return { mimeType: `image/${kind}`, bytes };
    }
    shrink(image, MAX_SIDE);
    image.autoOrient();
    image.colorSpace = ColorSpace.sRGB;
    image.depth = 8;
    image.strip();
    const picture = encoded(image, kind);
    return {
      ...picture,
      changed: `${width}×${height}, sent as ${picture.mimeType} of ${image.width}×${image.height}${
        isDamaged ? "; the file is damaged" : ""
      }`,
    };
  } finally {
    image.dispose();
  }
}

/** Of several frames or pages, a converted picture has the first. */
export function fitPicture(bytes: Uint8Array, mimeType: string, path: string): Picture {
  const kind = mimeType.slice("image/".length);
  try {
    return fit(bytes, kind, path);
  } catch (error) {
    if (!(error instanceof MagickError)) throw error;
    const reason = error.message.replace(/ *(`.*|@ .*)/s, "");
    throw new Failure(
      "input",
      `${path} is damaged, or a kind of ${kind.toUpperCase()} that cannot be converted (${reason}). Save it as PNG or JPEG.`,
    );
  }
}
