import * as z from "zod";
import { count, flag } from "./fields.ts";

const name = z.string().trim().min(1);

const price = z.object({
  input_per_million: z.number().min(0).describe("Price of a million tokens sent."),
  output_per_million: z.number().min(0).describe("Price of a million tokens received."),
  currency: name.default("EUR").describe("Shown with the cost. Nothing is converted."),
});

const model = z.object({
  id: name.describe("The provider's name for the model."),
  context_window: z.int().positive().optional().describe("Shown by `list_models`."),
  max_tokens: z.int().positive().optional().describe(
    "Longest reply. A larger `max_tokens` is lowered to it.",
  ),
  tools: z.boolean().optional().describe("Whether it can call tools. If false, it gets only the prompt."),
  images: z.boolean().optional().describe("Whether it reads images. Shown by `list_models`."),
});

const provider = z.object({
  base_url: name.optional().describe(
    "The address ahead of `/chat/completions`. Required for a new provider.",
  ),
  needs_key: z.boolean().optional().describe(
    "Refuse to start without a key. A stored key is sent either way.",
  ),
  max_tokens_field: z.enum(["max_tokens", "max_completion_tokens"]).optional()
    .describe("The name under which the provider takes the reply limit. Left out: `max_tokens`."),
  default_max_tokens: z.int().positive().optional()
    .describe("The reply limit of a task that gives none. Left out: none is sent, or 8192 to Cloudflare."),
  warning: z.string().optional()
    .describe("Shown by `list_providers` and before each task. Empty text removes a preset's warning."),
  send_reasoning: z.boolean().optional()
    .describe("Send the model's reasoning back with its earlier replies. Left out: true, except for Groq."),
  stall_seconds: z.number().positive().max(3600).optional()
    .describe(
      "Silence after which a request is tried again. Left out: 120, or 600 for Ollama and LM Studio.",
    ),
  models: z.array(model).optional().describe(
    "Replaces the preset's list. Unlisted models can still be used.",
  ),
});

export const tasks = z.object({
  enabled: flag(false, "Offer the tasks tools."),
  default_provider: name.optional().describe("With `default_model`, serves a task that names neither."),
  default_model: name.optional().describe("See `default_provider`."),
  workspaces: z.array(name).optional().describe(
    "The only folders in which tasks may work. `security.paths_allow` applies as well. Left out: all allowed folders.",
  ),
  default_workspace: name.optional().describe(
    "For a task that names no folder. Left out: the first workspace.",
  ),
  providers: z.record(z.string().regex(/^[a-z0-9][a-z0-9_.-]*$/), provider).default({})
    .describe("Changes to the presets, and providers of your own, by lower-case id."),
  prices: z.record(z.string(), z.record(z.string(), price)).default({})
    .describe("Prices by provider id and model id. Without one, a task's cost is null."),
  allow_dangerous: flag(false, "Let a task that asks for it move and delete files in its workspace."),
  max_concurrent: count(3, "Tasks running at once, over all servers. Further ones are queued."),
  max_per_hour: count(30, "Tasks started in any 60 minutes, over all servers."),
  max_prompt_chars: count(100_000, "Longest `prompt` and `context` together."),
  max_steps: count(40, "Most replies of the model in one task."),
  max_total_tokens: count(
    400_000,
    "A task takes no step whose request would bring it past this many tokens.",
  ),
  default_timeout_seconds: count(1800, "How long a task may run if it gives no `timeout`."),
  max_timeout_seconds: z.int().min(1).max(86_400).default(3600).describe(
    "A longer `timeout` is lowered to this.",
  ),
  keep_days: count(30, "How long results are kept."),
});
