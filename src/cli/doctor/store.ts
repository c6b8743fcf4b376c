/** Checks the database that holds history, the journal, the audit and approvals. */
import { join } from "node:path";
import { asFailure } from "../../base/failure.ts";
import { shownPath } from "../../changes/action_summary.ts";
import { type ActionRecord, History } from "../../changes/history.ts";
import { describeLeftover, leftoversOf } from "../../changes/leftovers.ts";
import type { Locations } from "../../config/settings.ts";
import { type Damage, damagedStores, describeDamage } from "../../store/damage.ts";
import { Store, StoreUnavailable } from "../../store/store.ts";
import { type Finding, ok, problem, warning } from "./finding.ts";

function reportDamage(damage: Damage): Finding {
  const { folder, lost } = damage;
  const advice = [
    lost.length > 0 && `\`sqlite3 "${join(folder, "store.db")}" .recover\` prints whatever is left of them.`,
    lost.includes("history") &&
    `The old versions of changed and deleted files are in ${join(folder, "kept")}.`,
    `Delete ${folder} when you no longer need it, which ends this warning. If it happens again, check the disk.`,
  ];
  return warning(describeDamage(damage), advice.filter(Boolean).join(" "));
}

function reportUnsettled({ changeId, action }: ActionRecord): Finding {
  return warning(
    `${changeId} was cut off at ${shownPath(action)}, and may have left a .personal-mcp-… entry beside it.`,
    "Start a server that may write there. It finishes or rolls back that step, or says why not in its log.",
  );
}

/** `starts` is false if no server can start with this store. */
export function checkStore(locations: Locations): { findings: Finding[]; starts: boolean } {
  let finding = ok(locations.database);
  let starts = true;
  let unsettled: Finding[] = [];
  let store: Store | undefined;
  try {
    store = new Store(locations);
    store.verify();
    store.run("INSERT OR REPLACE INTO facts VALUES ('checked_at', ?)", String(Date.now()));
    unsettled = new History(store).abandoned().map(reportUnsettled);
  } catch (error) {
    const { kind, message } = asFailure(error);
    starts = error instanceof StoreUnavailable;
    finding = error instanceof StoreUnavailable ? problem(error.problem, error.fix) : problem(
      message,
      kind === "config"
        ? "Install the newer version again, or set PERSONAL_MCP_HOME to another folder."
        : `Make ${locations.data} a folder that you own and can write, with all in it. No server starts until then.`,
    );
  } finally {
    store?.close();
  }
  const leftovers = leftoversOf(locations.history).map((path) =>
    warning(describeLeftover(path), "Remove it as an administrator, such as with `sudo rm -r`.")
  );
  return {
    findings: [finding, ...damagedStores(locations).map(reportDamage), ...unsettled, ...leftovers],
    starts,
  };
}
