/** Asking the person through the client's own form. */
import {
  CLIENT_CAPABILITIES_META_KEY,
  CLIENT_INFO_META_KEY,
  type ClientCapabilities,
  type ElicitRequestFormParams,
  type ElicitResult,
  type Implementation,
  inputRequired,
  type InputRequiredResult,
  inputResponse,
  type Server,
} from "@modelcontextprotocol/server";
import type { Answer, Caller, Form } from "../approval/caller.ts";
import { Channels, type Question } from "../approval/channels.ts";
import { formText, withShortHome } from "../approval/form_text.ts";
import { meaningOf } from "../approval/render.ts";
import { type ApprovalRequest, type Decision, decisionsFor } from "../approval/request.ts";
import { visibleLine } from "../base/wording.ts";
import type { Runtime } from "../gate/runtime.ts";
import { KNOWN_HOSTS, type KnownHost } from "./known_hosts.ts";
import type { RequestContext } from "./request_context.ts";

const FORM = "approval";
/** Hosts preselect the first option, and Enter alone must never approve. */
const DECISIONS: readonly Decision[] = ["deny", "once", "session"];
const POLL_MS = 200;
/** The request's expiry ends the wait, so the SDK's own time limit is put out of the way. */
const A_DAY_MS = 86_400_000;
const WHERE_TO_READ = {
  dialog: "read it in the dialog on your desktop before you answer.",
  console: "read it in your browser before you answer.",
  nowhere: "`personal-mcp approve` in a terminal shows all of it.",
};

export type Answered = Pick<Caller, "answer" | "waitedMs">;

interface Envelope {
  readonly [CLIENT_CAPABILITIES_META_KEY]?: ClientCapabilities;
  readonly [CLIENT_INFO_META_KEY]?: Implementation;
}

/** What the client calls itself. It decides only how things are shown, never what is allowed. */
export function clientName(server: Server, { mcpReq }: RequestContext): string {
  const declared = (mcpReq.envelope as Envelope | undefined)?.[CLIENT_INFO_META_KEY];
  return (declared ?? server.getClientVersion())?.name ?? "";
}

function answerOf(token: string, { action, content }: Pick<ElicitResult, "action" | "content">): Answer {
  if (action !== "accept") return { token, decision: undefined, closed: action };
  return { token, decision: DECISIONS.find((decision) => decision === content?.decision) };
}

/** The answer that a repeated call carries, since the 2026-07-28 revision. */
export function answerIn({ mcpReq }: RequestContext): Answer | undefined {
  const token = mcpReq.requestState();
  if (typeof token !== "string") return undefined;
  const response = inputResponse(mcpReq.inputResponses, FORM);
  return response.kind === "elicit"
    ? answerOf(token, response as ElicitResult)
    : { token, decision: undefined };
}

/** The form of one call's client. */
export class ClientForm implements Form {
  readonly familiar: boolean;
  readonly #started = Date.now();

  private constructor(
    private readonly context: RequestContext,
    private readonly runtime: Runtime,
    private readonly host: KnownHost | undefined,
    /** Since the 2026-07-28 revision, a form is a result, and the client repeats the call with the answer. */
    readonly isInResult: boolean,
  ) {
    this.familiar = host !== undefined;
  }

  /** Undefined if the client declares no forms. */
  static of(server: Server, context: RequestContext, runtime: Runtime): ClientForm | undefined {
    const declared = (context.mcpReq.envelope as Envelope | undefined)?.[CLIENT_CAPABILITIES_META_KEY];
    const { elicitation } = declared ?? server.getClientCapabilities() ?? {};
    if (elicitation === undefined || (elicitation.url && !elicitation.form)) return undefined;
    return new ClientForm(
      context,
      runtime,
      KNOWN_HOSTS.get(clientName(server, context)),
      declared !== undefined,
    );
  }

  showsAll(request: ApprovalRequest): boolean {
    return this.#text(request).complete;
  }

  asResult(question: Question): InputRequiredResult {
    const form = inputRequired.elicit(this.#params(question));
    return inputRequired({ inputRequests: { [FORM]: form }, requestState: question.token });
  }

  /**
   * Sends the form to an older client. The wait also ends when the request is answered elsewhere or expires,
   * and the form is then withdrawn. If the client seems never to answer, the form stays and the call goes on.
   */
  async send(question: Question, principal: string): Promise<Answered> {
    const { mcpReq } = this.context;
    const { token } = question;
    const withdraw = new AbortController();
    const { promise, resolve } = Promise.withResolvers<Answer>();
    const giveUp = () => resolve({ token, decision: undefined });
    const watch = setInterval(() => question.isOpen() || withdraw.abort(), POLL_MS);
    const patience = this.runtime.service(Channels).formPatienceMs(principal);
    const timer = patience === undefined ? undefined : setTimeout(giveUp, patience);
    let isLate = false;
    mcpReq.send({ method: "elicitation/create", params: { mode: "form", ...this.#params(question) } }, {
      signal: AbortSignal.any([withdraw.signal, mcpReq.signal]),
      timeout: A_DAY_MS,
    })
      .then((result) => (isLate ? question.answerLate : resolve)(answerOf(token, result)))
      .catch(giveUp)
      .finally(() => clearInterval(watch));
    const answer = await promise;
    isLate = true;
    clearTimeout(timer);
    return { answer, waitedMs: Date.now() - this.#started };
  }

  #text(request: ApprovalRequest, beside?: Question["beside"]) {
    const { home } = this.runtime.settings.host;
    return formText(request, {
      window: this.host?.window,
      home,
      whereToRead: WHERE_TO_READ[beside ?? "nowhere"],
    });
  }

  /** A long title is cut, so the time comes before the label. */
  #titleOf(decision: Decision, request: ApprovalRequest): string {
    if (decision !== "session") return `${decision}: ${meaningOf(decision, request)}`;
    const title = `session, ${request.sessionMinutes} min: ${visibleLine(request.session?.label ?? "")}`;
    return withShortHome(title, this.runtime.settings.host.home) + (this.host?.sessionRemark ?? "");
  }

  /** The one field is required and has no default, so a client that accepts forms by itself approves nothing. */
  #params({ request, beside }: Question): Pick<ElicitRequestFormParams, "message" | "requestedSchema"> {
    const choices = DECISIONS.filter((decision) => decisionsFor(request).includes(decision));
    const enumNames = choices.map((decision) => this.#titleOf(decision, request));
    // Another host may not show the options' titles.
    const meanings = this.familiar
      ? []
      : ["", ...choices.map((choice) => `${choice}: ${meaningOf(choice, request)}`)];
    return {
      message: [this.#text(request, beside).message, ...meanings].join("\n"),
      requestedSchema: {
        type: "object",
        properties: { decision: { type: "string", title: "Allow this?", enum: choices, enumNames } },
        required: ["decision"],
      },
    };
  }
}
