/** Made-up secrets, assembled here so that no scanner takes the repository for a leak. */
import { createHash } from "node:crypto";

const noise = (seed: string, length: number) =>
  createHash("sha512").update(seed).digest("base64").slice(0, length);

export const TOKEN = ["ghp", "A1b2C3d4E5f6G7h8I9j0K1l2M3n4O5p6Q7r8"].join("_");
export const OTHER_TOKEN = ["ghp", "Z9y8X7w6V5u4T3s2R1q0P9o8N7m6L5k4J3i2"].join("_");
export const KEY_LINES = [
  ...Array.from({ length: 25 }, (_, i) => noise(`line ${i}`, 64)),
  `${noise("last", 22)}==`,
];
const marker = (word: string) => `-----${word} RSA PRIVATE ${"KEY"}-----`;
export const PRIVATE_KEY = [marker("BEGIN"), ...KEY_LINES, marker("END")].join("\n");
