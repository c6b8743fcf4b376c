import * as z from "zod";
import { Failure } from "../../base/failure.ts";
import { withoutLogin } from "../../base/wording.ts";
import { Effect } from "../../gate/effect.ts";
import { defineTool, jsonOutput } from "../../gate/tool.ts";
import {
  type Model,
  problemWith,
  type Provider,
  providerNamed,
  providersOf,
  requireUsable,
} from "./providers.ts";
import { defaultPair } from "./route.ts";

/** Sends requests to a provider that the person has set up. */
const reaches = (id: string): Effect<Provider> =>
  new Effect("remote", (call) => requireUsable(providerNamed(call.server.settings, id)));

export const listProviders = defineTool({
  name: "list_providers",
  description: "List the model providers that tasks can go to, and whether each is ready.",
  manual:
    "Reads the settings only: `ready` does not mean that a local server is running. Keys are never shown.",
  impact: "read",
  input: {},
  run(_checked, _args, { server: { settings } }) {
    const providers = providersOf(settings).map((provider) => {
      const problem = problemWith(provider);
      const { id, name, needs_key, key } = provider;
      const base_url = withoutLogin(provider.base_url);
      return {
        id,
        name,
        base_url,
        needs_key,
        has_key: key !== undefined,
        ready: problem === undefined,
        problem,
        warning: provider.warning || undefined,
      };
    });
    return jsonOutput({ providers, default: defaultPair(settings) });
  },
});

export const listModels = defineTool({
  name: "list_models",
  description: "List the models that run_task can use, with their limits, capabilities and declared prices.",
  manual: "What is not known is null. `run_task` also takes a model that is not listed. " +
    "LM Studio has no preset list: use `live`.",
  impact: "read",
  openWorld: true,
  input: {
    provider: z.string().optional(),
    live: z.boolean().optional().describe("Ask that provider what it offers now"),
  },
  effects({ provider, live }) {
    if (!live) return undefined;
    if (provider === undefined) throw new Failure("input", "With live, name the provider to ask.");
    return reaches(provider);
  },
  async run(asked, args, call) {
    const { settings } = call.server;
    const pair = defaultPair(settings);
    const providers = args.provider === undefined
      ? providersOf(settings)
      : [providerNamed(settings, args.provider)];
    const offered = asked && await (await import("./chat.ts")).offeredModels(asked, call.signal);
    const models = providers.flatMap((provider) => {
      const defaultModel = pair?.provider === provider.id ? pair.model : undefined;
      const ids = offered?.map(({ id }) => id) ??
        [...provider.models.map(({ id }) => id), ...defaultModel ? [defaultModel] : []];
      return [...new Set(ids)].map((id) => {
        const known: Model | undefined = provider.models.find((model) => model.id === id);
        const live = offered?.find((model) => model.id === id);
        return {
          provider: provider.id,
          model: id,
          ready: problemWith(provider) === undefined,
          default: id === defaultModel,
          context_window: live?.context_window ?? known?.context_window ?? null,
          max_tokens: known?.max_tokens ?? null,
          capabilities: {
            tools: live?.tools ?? known?.tools ?? null,
            images: live?.images ?? known?.images ?? null,
          },
          price: call.config.tasks.prices[provider.id]?.[id] ?? null,
        };
      });
    });
    const next = models.length === 0 && !asked ? "None is in the settings. Ask again with live." : undefined;
    return jsonOutput({ models, total: models.length, default: pair, next });
  },
});
