/** Which model gets a task: the one named, or the person's default. Never a guess. */
import { Failure } from "../../base/failure.ts";
import type { Settings } from "../../config/settings.ts";
import { type Provider, providerNamed, providersOf } from "./providers.ts";

export interface Route {
  readonly provider: Provider;
  readonly model: string;
  /** The caller left the choice, or part of it, to the default. */
  readonly isDefault: boolean;
}

export function defaultPair({ config }: Settings): { provider: string; model: string } | null {
  const { default_provider: provider, default_model: model } = config.tasks;
  return provider === undefined || model === undefined ? null : { provider: provider.toLowerCase(), model };
}

export function routeFor(settings: Settings, named: { provider?: string; model?: string }): Route {
  const provider = named.provider === undefined ? undefined : providerNamed(settings, named.provider);
  const { model } = named;
  if (provider && model !== undefined) return { provider, model, isDefault: false };

  const pair = defaultPair(settings);
  if (pair && (provider?.id ?? pair.provider) === pair.provider && (model ?? pair.model) === pair.model) {
    return { provider: providerNamed(settings, pair.provider), model: pair.model, isDefault: true };
  }
  if (provider) {
    throw new Failure("input", `Name a model too. list_models shows those of ${provider.id}.`);
  }
  if (model !== undefined) {
    const offering = providersOf(settings).filter(({ models }) => models.some(({ id }) => id === model));
    const hint = offering.length > 0
      ? `${offering.map(({ id }) => id).join(", ")} has it`
      : "see list_providers";
    throw new Failure("input", `Name a provider for ${model} too: ${hint}.`);
  }
  throw new Failure(
    "input",
    "Name a provider and a model (see list_models). The person has set no tasks.default_provider and " +
      "tasks.default_model.",
  );
}
