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

export const PRESETS: Readonly<Record<string, Preset>> = {
  "b-ai": hosted("B.AI", "https://api.b.ai/v1", [
    { id: "deepseek-v4.1-flash", context_window: 1_000_000, max_tokens: 32_000 },
    { id: "hy3" },
    { id: "glm-5.3-flash" },
    { id: "mimo-v2.5" },
    { id: "qwen3.8-flash" },
  ]),
  openrouter: hosted("OpenRouter", "https://openrouter.ai/api/v1", [
    { id: "upstage/solar-mini4", context_window: 524_288, max_tokens: 131_072 },
    { id: "qwen/qwen3.8-flash", context_window: 1_000_000, max_tokens: 131_072 },
    { id: "z-ai/glm-5.3-flash", context_window: 1_310_720, max_tokens: 131_072 },
    { id: "deepseek/deepseek-v4-flash-vision-exp", context_window: 1_048_576, max_tokens: 131_072 },
  ]),
  deepseek: hosted("DeepSeek", "https://api.deepseek.com", []),
  groq: {
    ...hosted("Groq", "https://api.groq.com/openai/v1", [
      { id: "openai/gpt-oss-120b", context_window: 131_072, max_tokens: 65_536 },
      { id: "qwen/qwen3.8-27b", context_window: 131_072, max_tokens: 16_384 },
    ]),
    // It has answered 400 to its own reasoning field, and never needs it.
    send_reasoning: false,
  },
  gemini: hosted("Google Gemini", "https://generativelanguage.googleapis.com/v1beta/openai/", [
    { id: "gemini-3.8-flash", context_window: 1_048_576, max_tokens: 65_536 },
    { id: "gemini-3.7-flash" },
  ]),
  "nvidia-nim": hosted("NVIDIA NIM", "https://integrate.api.nvidia.com/v1", [
    { id: "deepseek-ai/deepseek-v4-flash" },
    { id: "deepseek-ai/deepseek-v4-pro" },
  ]),
  sambanova: hosted("SambaNova", "https://api.sambanova.ai/v1", [
    { id: "MiniMax-M2.7", context_window: 196_608 },
    { id: "DeepSeek-V3.1", context_window: 131_072 },
  ]),
  "cloudflare-workers-ai": hosted(
    "Cloudflare Workers AI",
    "https://api.cloudflare.com/client/v4/accounts/{account_id}/ai/v1",
    [
      { id: "@cf/openai/gpt-oss-120b", context_window: 128_000 },
      { id: "@cf/qwen/qwen2.5-coder-32b-instruct", context_window: 32_768 },
    ],
  ),
  ollama: local("Ollama", "http://127.0.0.1:11434/v1", [
    { id: "qwen3:8b", context_window: 40_960, max_tokens: 8192 },
    { id: "lfm2.5:8b", context_window: 32_768, max_tokens: 8192 },
  ]),
  lmstudio: local("LM Studio", "http://127.0.0.1:1234/v1", []),
};
