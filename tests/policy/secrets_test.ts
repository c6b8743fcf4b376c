import assert from "node:assert/strict";
import { generateKeyPairSync } from "node:crypto";
import * as fc from "fast-check";
import { Redactor } from "../../src/policy/redactor.ts";
import { findSecrets, needsContext } from "../../src/policy/secret_patterns.ts";
import { secretsInEnvFile } from "../../src/policy/secrets/env_file.ts";
import { tokens } from "../../src/policy/secrets/tokens.ts";
import { KEY_LINES, PRIVATE_KEY, TOKEN } from "../support/secrets.ts";
import { WITH_SECRETS, WITHOUT_SECRETS } from "./config_files.ts";

const redactor = new Redactor("key");
const AWS_ID = ["AKIA", "IOSFODNN7EXAMPLE"].join("");
const AWS_SECRET = "wJalrXUtnFEMI/K7MDENG/bPxRfiCY" + "EXAMPLEKEY";
const BODY = "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8s9T0u1V2w3X4y5Z6";

Deno.test("secrets are redacted wherever they stand", () => {
  const keyForms = [
    PRIVATE_KEY,
    PRIVATE_KEY.replaceAll("\n", "\r\n"),
    JSON.stringify({ private_key: PRIVATE_KEY }),
    PRIVATE_KEY.replace(/^/gm, "+    "),
    PRIVATE_KEY.replace(/^.*$/gm, '  "$&\\n" +'),
    PRIVATE_KEY.replace(/^/gm, "deploy/keys/server.txt:12:"),
    PRIVATE_KEY.replaceAll("\n", " "),
    JSON.stringify(PRIVATE_KEY).replaceAll("/", "\\/"),
    PRIVATE_KEY.replace(/^[\w+/]{32}/gm, "$&\n"),
  ];
  const cases = [
    [`GH=${TOKEN};`, [TOKEN]],
    [`"a\\n${TOKEN}"`, [TOKEN]],
    [`GITHUB_TOKEN_${TOKEN}`, [TOKEN]],
    [`id ${AWS_ID}\naws_secret_access_key = ${AWS_SECRET}`, [AWS_ID, AWS_SECRET]],
    ["mongodb+srv://admin:p@ss:w0rd@cluster.example/db", ["p@ss", "w0rd"]],
    ...[
      "glpat-",
      "github_pat_",
      "AIza",
      "ya29.",
      "xoxb-",
      "xapp-1-",
      "sk_live_",
      "rk_test_",
      "whsec_",
      "sk-",
      "sk-ant-",
      "gsk_",
      "hf_",
      "xai-",
      "pypi-AgE",
      "pmcl_",
      "AccountKey=",
      "Authorization: Bearer ",
      "hooks.slack.com/services/",
    ].map((prefix) => [`x ${prefix}${BODY}`, [BODY.slice(0, 30)]]),
    ["redis://:hunter2x@localhost", ["hunter2x"]],
    ...["db-secret", "rootpass", "super-secret-key"].map((word) => [`mysql://app:${word}@db`, [word]]),
    ["Server=db;User Id=sa;Password=hunter2x;", ["hunter2x"]],
    ["Password=hunter2x;Server=db", ["hunter2x"]],
    ["jdbc:postgresql://db/main?user=app&password=hunter2x&ssl=true", ["hunter2x"]],
    ["postgres://u:hunter2x@${HOST}/x", ["hunter2x"]],
    ["Server=x;Password='hunter2x';", ["hunter2x"]],
    ['Server=x;Password="two words";', ["words"]],
    ["Server=x; User Id = sa; Password = two words;", ["words"]],
    ["Password=hunter2x;Persist Security Info=True;User ID=sa", ["hunter2x"]],
    ["host=db user=u password=hunter2x dbname=x", ["hunter2x"]],
    ...keyForms.map((text) => [text, KEY_LINES]),
    [PRIVATE_KEY.slice(0, 400), KEY_LINES.slice(0, 5)],
    [PRIVATE_KEY.split("\n").slice(-5).join("\n"), KEY_LINES.slice(-4)],
  ];
  for (const [text, secrets] of cases) {
    const redacted = redactor.redact(text);
    for (const secret of secrets) {
      assert.ok(!redacted.includes(secret.slice(0, 16)) && !redacted.includes(secret.slice(-8)), redacted);
    }
    assert.equal(redactor.redact(redacted), redacted);
    assert.equal(redactor.restore(redacted, text), text);
    assert.equal(redacted.split("\n").length, text.split("\n").length);
  }
});

Deno.test("ordinary text is left alone", () => {
  const lines = [
    "commit 9fceb02d0ae598e95dc970b74767f19372d61af8",
    "id: 123e4567-e89b-12d3-a456-426614174000",
    "password = input(); api_key=load(); token: string",
    "https://example.com:8080/a@b and git@github.com:a/b.git",
    "postgres://app:${DB_PASSWORD}@db/main",
    "http://localhost:3000?email=a@b.com",
    "connect(host=host, password=password)",
    '"Server=db;Password=" + password + ";"',
    "task-management-and-something-quite-long-indeed",
    `if (pem.startsWith("${PRIVATE_KEY.split("\n")[0]}")) return parse(pem);`,
    `-----BEGIN CERTIFICATE-----\n${KEY_LINES.join("\n")}\n-----END CERTIFICATE-----`,
  ];
  for (const line of lines) assert.equal(redactor.redact(line), line);
});

Deno.test("a secret is known in statements, declarations and rarer connection strings", () => {
  const [password, key] = ["Zk4mWp8rXb3n", "q8Zr2LmX0vB7nT4cY1kP9sW3dF6hJ5gA"];
  const forms = [
    [password, [
      "Pwd={§}",
      "localhost,password=§",
      "Server=a;\n Password=§;",
      "user:§@acct.eu/db?warehouse=x",
      "pg%3A%2F%2Fu%3A§%40h",
      "machine h login me password §",
      "  password §",
      "sqlcmd -U sa -P §",
      "sshpass -p § ssh h",
      "redis-cli -a § ping",
      "docker login -u me -p § reg",
      "CREATE USER a WITH PASSWORD '§';",
      "CREATE USER a IDENTIFIED BY '§';",
      "password: >-\n  §\n",
      "ENV DB_PASSWORD §",
      "password\t=\t§",
      'variable "db_password" {\n  default = "§"\n}',
      'psk="§"',
      '{"ParameterKey":"DBPassword","ParameterValue":"§"}',
    ]],
    [key, [
      "set -x API_KEY §",
      'const apiKey: string = "§";',
      'const API_KEY: &str = "§";',
      '#define API_KEY "§"',
      'os.getenv("API_KEY", "§")',
      'process.env.API_KEY || "§"',
      "A=${API_KEY:-§}",
      "const token = `§`",
    ]],
    [TOKEN, ["=3D§", "\x1b[38:5:1m§", "`n§"]],
    [TOKEN.replace("_", "\\_"), ["§"]],
    ["it's9Kx2m", ["pg://u:§@h/d"]],
    ...[`!${password}`, `${password})`, "Zk4(mWp8r", "Pässw9rtXk2"].map((odd) => [odd, ["DB_PASSWORD=§"]]),
  ];
  for (const [secret, texts] of forms) {
    for (const form of texts) {
      const text = form.replace("§", secret);
      assert.deepEqual(findSecrets(text).map(({ start, end }) => text.slice(start, end)), [secret], form);
      if (!needsContext(text)) assert.equal(text.split("\n").flatMap(findSecrets).length, 1, form);
    }
  }
});

Deno.test("what is plainly no secret is left alone under a secret's name", () => {
  const texts = [
    "postgres://$u:$p1@h/d",
    "PASSWORD=$db2pass",
    "token: Base64UrlEncodedJwt2Token",
    "PASSWORD: Required",
    'password: "#login-pw1"',
    "password: 'input[name=pw1]'",
    'password: "vault:kv2/db#pw"',
    "existingSecret: pg15-ha-v2-s3-k8s-eu1",
    'pass: "2024-01-01T00:00Z"',
    'first_pass = "conv2d/relu"',
    "_PWD=C:\\Users\\me1\\x",
    '"@inquirer/password": "^4.0.15-rc1"',
    '"@inquirer/password": "npm:4.0.15"',
    "--password --stdin2x",
    "POSTGRES_PASSWORD: postgres",
    "MYSQL_PASSWORD: wordpress",
    "pass: gl.RGBA16F",
    "the password argon2id hashes",
    "<Login password={form2State} />",
    "ALTER USER a PASSWORD 'changeme';",
  ];
  for (const text of texts) assert.deepEqual(findSecrets(text), [], text);
});

Deno.test("a key whose lines a command cut short is known by how it starts", () => {
  const kinds = [
    ["ed25519", {}, "pkcs8"],
    ["rsa", { modulusLength: 1024 }, "pkcs8"],
    ["rsa", { modulusLength: 1024 }, "pkcs1"],
    ...["P-256", "P-384"].flatMap((namedCurve) =>
      ["pkcs8", "sec1"].map((type) => ["ec", { namedCurve }, type])
    ),
  ];
  for (const [kind, options, type] of kinds) {
    const pem = generateKeyPairSync(kind, options).privateKey.export({ type, format: "pem" }).toString();
    const rows = pem.split("\n").filter(({ length }) => length === 64).map((row) => row.slice(0, 30));
    const shown = redactor.forCommandOutput().redact(rows.map((row) => `./a.key:${row}\n`).join(""));
    assert.match(shown, /^(\.\/a\.key:\[REDACTED\S+\]\n)+$/, `${kind} ${type}`);
  }
});

Deno.test("ordinary config files lose their secrets and nothing else", () => {
  for (const { name, text, secrets } of WITH_SECRETS) {
    const redacted = redactor.redact(text);
    for (const secret of secrets) {
      assert.ok(!redacted.includes(secret.slice(0, 8)) && !redacted.includes(secret.slice(-6)), name);
    }
    assert.equal(redactor.redact(redacted), redacted, name);
    assert.equal(redactor.restore(redacted, text), text, name);
    if (secrets.length === 1 && secrets[0] !== AWS_ID && !/\.(csv|log)$/.test(name)) {
      assert.equal(redacted.replace(/\[REDACTED:\w+:\w+\]/g, () => secrets[0]), text, name);
    }
    // A search scans line by line unless it is told not to.
    if (!needsContext(text)) {
      assert.equal(text.replace(/.+/g, (line) => redactor.redact(line)), redacted, name);
    }
  }
  for (const { name, text } of WITHOUT_SECRETS) assert.equal(redactor.redact(text), text, name);
});

Deno.test("the secret values of a .env file are redacted, and its plain settings are not", () => {
  const file = '\ufeffNODE_ENV=production\r\nPORT=3000\r\nexport DB_PASS="open (sesame)" # old\r\n' +
    "KEY_PATH=/etc/app/key\r\nAUTH_URL=https://example.com/login\r\nDB=mysql://app:tangerine@db/app\r\n";
  const shown = redactor.withValues(secretsInEnvFile(file)).redact(
    "production 3000 /etc/app/key https://example.com/login: open (sesame), open%20(sesame), tangerine",
  );
  assert.equal(
    shown.replace(/\[REDACTED:\w+:\w+\]/g, "*"),
    "production 3000 /etc/app/key https://example.com/login: *, *, *",
  );
});

Deno.test("no slice shows part of a secret", async () => {
  const text = `${"filler\n".repeat(20)}${TOKEN}\n${PRIVATE_KEY}\nend`;
  const position = fc.nat(text.length);
  await fc.assert(
    fc.property(position, position, (a, b) => {
      const shown = redactor.redactSlice(text, Math.min(a, b), Math.max(a, b)).replace(
        /\[REDACTED:[^\]]*\]/g,
        " ",
      );
      const words = shown.match(/[\w+/=]{8,}/g) ?? [];
      assert.deepEqual(
        words.filter((word) => [TOKEN, ...KEY_LINES].some((secret) => secret.includes(word))),
        [],
      );
    }),
    { seed: 3, numRuns: 500 },
  );
});

Deno.test("the quick look for hints passes over no text that a full scan finds a secret in", async () => {
  const leads = [
    ..."ghp_ ghr_ github_pat_ glpat- ASIA AIza GOCSPX- ya29. xoxp- xapp-1- sk_test_ rk_live_ whsec_".split(
      " ",
    ),
    ..."npm_ pypi-AgE sk- sk-proj- gsk_ hf_ xai- pmcl_ AccountKey= SharedAccessKey= a://b:".split(" "),
    ..."Host=a;PWD= a://b?Password= hooks.slack.com/services/ SECRETACCESSKEY':".split(" "),
    `SG.${BODY.slice(0, 22)}.`,
    `eyJ${BODY}.eyJ${BODY}.`,
    `pmcp_${"0".repeat(64)} `,
    "Host=a; Password = ",
    "host=a password=",
    "secret_access_key   = ",
    'authorization": "Basic ',
    ...["RSA PRIVATE KEY", "PGP PRIVATE KEY BLOCK"].map((name) => `-----BEGIN ${name}-----\n`),
  ];
  const found = new Set();
  const text = fc.tuple(
    fc.constantFrom("", " ", "x", "_", "\\n", "\n", "é", '"'),
    fc.constantFrom(...leads),
    fc.constantFrom(10, 16, 20, 28, 36, 40, 43, 52).chain((length) =>
      fc.constantFrom(BODY.slice(0, length), BODY.slice(0, length).toUpperCase())
    ),
    fc.constantFrom("", " ", "@host", ";"),
  );
  await fc.assert(
    fc.property(text, (parts) => {
      if (findSecrets(parts.join("")).length > 0) found.add(parts[1]);
      // A hint that is no secret itself forces the scan of the word that it starts.
      const forced = tokens(`AKIA!${parts.join("")}`).map(({ start, end, type }) => ({
        start: start - 5,
        end: end - 5,
        type,
      }));
      assert.deepEqual(tokens(parts.join("")), forced);
    }),
    { seed: 3, numRuns: 10_000 },
  );
  assert.deepEqual(leads.filter((lead) => !found.has(lead)), []);
});
