import type { Config } from "../../config/schema.ts";

type Preset = Config["tasks"]["providers"][string] & { readonly name: string };

const hosted = (name: string, base_url: string, models: Preset["models"]): Preset => ({
  name,
  base_url,
  needs_key: true,
  models,
});

/** Loading a model from disk can take minutes. */
const local = (name: string, base_url: string, models: Preset["models"]): Preset => ({
  name,
  base_url,
  stall_seconds: 600,
  models,
});

const TEXT = { tools: true, images: false };
const VISION = { tools: true, images: true };

export const PRESETS: Readonly<Record<string, Preset>> = {
  "b-ai": hosted("B.AI", "https://api.b.ai/v1", [
    { id: "deepseek-v4.1-flash", context_window: 1_000_000, max_tokens: 32_000, ...VISION },
    { id: "hy3" },
    { id: "glm-5.3-flash" },
    { id: "mimo-v2.5" },
    { id: "qwen3.8-flash" },
  ]),
  openrouter: hosted("OpenRouter", "https://openrouter.ai/api/v1", [
    { id: "upstage/solar-mini4", context_window: 524_288, max_tokens: 131_072, ...TEXT },
    { id: "qwen/qwen3.8-flash", context_window: 1_000_000, max_tokens: 131_072, ...VISION },
    { id: "z-ai/glm-5.3-flash", context_window: 1_310_720, max_tokens: 131_072, ...VISION },
    { id: "deepseek/deepseek-v4.1-flash", context_window: 1_048_576, max_tokens: 131_072, ...VISION },
  ]),
  deepseek: hosted("DeepSeek", "https://api.deepseek.com", [
    { id: "deepseek-flash", context_window: 1_000_000, max_tokens: 384_000, ...VISION },
  ]),
  groq: {
    ...hosted("Groq", "https://api.groq.com/openai/v1", [
      { id: "openai/gpt-oss-120b", context_window: 131_072, max_tokens: 65_536, ...TEXT },
      { id: "qwen/qwen3.8-27b", context_window: 131_072, max_tokens: 16_384, ...VISION },
    ]),
    // It has answered 400 to its own reasoning field, and never needs it.
    send_reasoning: false,
  },
  gemini: {
    ...hosted("Google Gemini", "https://generativelanguage.googleapis.com/v1beta/openai/", [
      { id: "gemini-3.8-flash", context_window: 1_048_576, max_tokens: 65_536, ...VISION },
    ]),
    warning: "On Gemini's free tier, Google trains on your data.",
  },
  "nvidia-nim": {
    ...hosted("NVIDIA NIM", "https://integrate.api.nvidia.com/v1", [
      { id: "nvidia/nemotron-3-super-120b-a12b", ...TEXT },
      { id: "nvidia/nemotron-3-ultra-550b-a55b", ...TEXT },
    ]),
    warning: "NVIDIA's free tier is not for commercial use.",
  },
  sambanova: hosted("SambaNova", "https://api.sambanova.ai/v1", [
    { id: "MiniMax-M2.7", context_window: 196_608, ...TEXT },
    { id: "DeepSeek-V3.1", context_window: 131_072, ...TEXT },
    { id: "gpt-oss-120b", context_window: 131_072, ...TEXT },
  ]),
  "cloudflare-workers-ai": {
    ...hosted("Cloudflare Workers AI", "https://api.cloudflare.com/client/v4/accounts/{account_id}/ai/v1", [
      { id: "@cf/openai/gpt-oss-120b", context_window: 128_000, ...TEXT },
      { id: "@cf/qwen/qwen3.8-27b", context_window: 262_144, ...VISION },
    ]),
    // Its own default is 256.
    default_max_tokens: 8192,
  },
  ollama: local("Ollama", "http://127.0.0.1:11434/v1", [
    { id: "qwen3:8b", context_window: 40_960, max_tokens: 8192, ...TEXT },
    { id: "lfm2.5:8b", context_window: 32_768, max_tokens: 8192, ...TEXT },
  ]),
  lmstudio: local("LM Studio", "http://127.0.0.1:1234/v1", []),
};
