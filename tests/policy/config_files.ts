/** Ordinary files with made-up secrets in them, and ordinary files with none. The labels are model-made. */
import { createHash, generateKeyPairSync } from "node:crypto";
import { KEY_LINES, PRIVATE_KEY, TOKEN } from "../support/secrets.ts";

function random(length, alphabet = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789") {
  const bytes = createHash("shake256", { outputLength: length }).update(`${length}${alphabet}`).digest();
  return [...bytes].map((byte) => alphabet[byte % alphabet.length]).join("");
}
const hex = (length) => random(length, "0123456789abcdef");
const upper = (length) => random(length, "ACDEFGHJKLMNPQRSTUVWXYZ234567");

const PW = "Tq7vLm2xRw9k";
const AWS_ID = `AKI${"A"}${upper(16)}`;
const AWS = `${random(17)}/${random(9)}+${random(12)}`;
const STS = `IQoJb3JpZ${"2luX2VjE"}${random(120)}/${random(200)}+${random(61)}==`;
const REAL_KEY = generateKeyPairSync("ec", { namedCurve: "P-384" }).privateKey
  .export({ type: "pkcs8", format: "pem" }).toString();
const UUID = "3f2b8c1e-7a4d-4e9b-b6c5-0d1f2a3e4b5c";
const pem = (label) => `-----BEGIN ${label}-----\n${KEY_LINES.join("\n")}\n-----END ${label}-----\n`;

/** `§` in the text stands for the secret. */
const holding = (name, text, secret = PW) => ({
  name,
  text: text.replace("§", () => secret),
  secrets: [secret],
});
const key = (name, text, secrets = KEY_LINES) => ({ name, text, secrets });

export const WITH_SECRETS = [
  holding("settings.py", 'DATABASE_URL = "postgres://app:§@db.internal:5432/main"'),
  holding("mail.toml", 'url = "smtp://me@example.com:§@smtp.example.com:587"'),
  ...["%40", "$", "*", "{", "["].map((first, i) =>
    holding(`url${i}.ini`, "url = mysql://app:§@db/x", first + PW)
  ),
  holding("slash.yml", "broker: amqp://app:§@mq:5672/vhost", "Tq7v/Lm2x+Rw9k="),
  holding("at.yml", "url: postgres://app:§@db/main?user=a@b.com", "Tq7v@Lm2x/Rw9k"),
  holding("pip.conf", "index-url = https://ci:§@pypi.internal/simple/@scope/x", "Tq7vLm/2xRw9k"),
  holding("cluster.conf", "nodes = nats://a:§@one:4222,nats://a:${B}@two:4222"),
  holding("escaped.json", '{"url":"redis:\\/\\/default:§@cache:6379"}'),
  holding("odbc.ini", "Driver={ODBC Driver 18};Server=db;Uid=sa;Pwd={§};Encrypt=yes", `a;${PW}`),
  holding("odbc2.ini", "Driver={SQL Server};Server=db;Pwd={§}"),
  holding("appsettings.json", `{"Db": "Server=db;User Id=sa;Password='§';"}`, `a;${PW}`),
  holding("appsettings.Prod.json", '{"Db": "Server=db;Password=\\"§\\";Database=x"}', `a;${PW}`),
  holding(
    "web.config",
    '<add name="Db" connectionString="Data Source=db;User ID=sa;Password=§" />',
    "$" + PW,
  ),
  holding("redis.json", '{"Redis": "cache.example.net:6380,password=§,ssl=True"}', "opensesame"),
  holding("redis.txt", "host:6380,password=§", "opensesame"),
  holding("db.go", 'sql.Open("mysql", "root:§@tcp(db:3306)/app")', `p@${PW}`),
  holding("oracle.properties", "url=jdbc:oracle:thin:scott/§@//db:1521/orcl"),
  holding("tns.properties", "url=jdbc:oracle:oci:scott/§@prod"),
  holding("mssql.properties", "url=jdbc:sqlserver://db:1433;user=sa;password=§;encrypt=true", "opensesame"),
  holding("libpq.txt", "host=db user=app password='§' dbname=x", "open sesame now"),
  holding("application.properties", "spring.datasource.password=§\n"),
  holding("docker-compose.yml", "services:\n  db:\n    environment:\n      POSTGRES_PASSWORD: §\n"),
  holding("compose.yml", "    environment:\r\n      - MYSQL_ROOT_PASSWORD=§\r\n"),
  holding("database.yml", 'production:\n  username: app\n  password: "§"\n', "Summer2026!"),
  holding("my.cnf", "[client]\nuser = app\npassword = §\n"),
  holding("wp-config.php", "define( 'DB_PASSWORD', '§' );"),
  holding("settings.xml", "<server><username>ci</username><password>§</password></server>"),
  holding("app.config", '<add key="ApiKey" value="§" />', hex(32)),
  holding("Dockerfile", "ENV DD_API_KEY=§\n", hex(32)),
  holding("django.py", "SECRET_KEY = '§'", random(50)),
  holding("oauth.json", '{"client_id": "app", "client_secret": "§"}', random(32)),
  holding("heroku.sh", "export HEROKU_API_KEY=§\n", UUID),
  holding("docker.json", '{"auths": {"r.example": {"auth": "§"}}}', btoa(`ci:${PW}${PW}`)),
  holding("wg0.conf", "[Interface]\nPrivateKey = §\n", `${random(43)}=`),
  holding("sas.txt", "https://a.blob.core.windows.net/c?sv=2024&sig=§", `${random(43)}%3D`),
  holding("kubeconfig", "users:\n- user:\n    client-key-data: §\n", btoa(PRIVATE_KEY)),
  holding("tls.yaml", "kind: Secret\ndata:\n  tls.key: §\n", btoa(PRIVATE_KEY)),
  holding("account.txt", "GOOGLE_JSON=§\n", btoa(JSON.stringify({ private_key: PRIVATE_KEY }))),
  key("wrapped.txt", btoa(PRIVATE_KEY).replace(/.{76}/g, "$&\n"), btoa(PRIVATE_KEY).match(/.{76}/g)),
  key(
    "login.ppk",
    `PuTTY-User-Key-File-3: ssh-rsa\r\nPublic-Lines: 1\r\nAAAA\r\nPrivate-Lines: 26\r\n${
      KEY_LINES.join("\r\n")
    }\r\nPrivate-MAC: ${hex(64)}\r\n`,
  ),
  holding("age.txt", "# created: 2026-01-01\n§\n", `AGE-SECRET-${"KEY"}-1${upper(58)}`),
  key("server.key", REAL_KEY, REAL_KEY.split("\n").slice(1, -3)),
  key(
    "dotnet.json",
    JSON.stringify({ Key: PRIVATE_KEY }).replaceAll("+", "\\u002B"),
    KEY_LINES.flatMap((line) => line.split("+")).filter((piece) => piece.length >= 8),
  ),
  key("twice.json", JSON.stringify(JSON.stringify({ key: PRIVATE_KEY }))),
  holding("jwk.json", `{\n "kty": "EC",\n "x": "${hex(43)}",\n "d": "§"\n}`, random(43)),
  holding("accessKeys.csv", `\ufeffAccess key ID,Secret access key\r\n${AWS_ID},§\r\n`, AWS),
  holding(
    "credentials.csv",
    `User name,Password,Access key ID,Secret access key\nci,,${AWS_ID},§,https://x`,
    AWS,
  ),
  holding("main.tf", 'provider "aws" {\n  secret_key = "§"\n}', AWS),
  holding("variables.tf", 'variable "aws_secret_key" {\n  type = string\n  default = "§"\n}', AWS),
  holding("state.json", '{"attributes": {\n"secret": "§",\n"status": "Active"}}', AWS),
  holding("deployment.yaml", "env:\n  - name: AWS_SECRET_ACCESS_KEY\n    value: §\n", AWS),
  holding("pod.yaml", 'env:\r\n  - name: DB_PASSWORD\r\n    value: "§"\r\n'),
  holding("task.json", '[{"name":"AWS_SECRET_ACCESS_KEY","value":"§"}]', AWS),
  holding("task2.json", '{\n  "name": "API_TOKEN",\n  "value": "§"\n}', random(30)),
  holding("sts.json", '{"Credentials": {"SessionToken": "§"}}', STS),
  holding("sts.txt", "CREDENTIALS\t2026-01-01\t§\n", STS),
  holding("aws.sh", "aws configure set aws_secret_access_key §\n", AWS),
  holding("colour.log", "\x1b[32m§\x1b[0m", TOKEN),
  holding("colour.json", '"\\u001b[1;32m§"', TOKEN),
  key("grep.log", `\x1b[01;31m\x1b[K${TOKEN.slice(0, 4)}\x1b[m\x1b[K${TOKEN.slice(4)}`, [TOKEN.slice(4)]),
  holding("access.log", "GET /?auth=Bearer%20§ HTTP/1.1", TOKEN),
  holding("nested.json", '"{\\u0022t\\u0022:\\u0022§\\u0022}"', TOKEN),
  key("utf16.txt", [...`a ${TOKEN}\r\n`].join("\0"), [[...TOKEN].join("\0")]),
  holding("vault.hcl", "# §", `hv${"s"}.${random(90)}`),
  holding("notes.md", "Use § for the droplets.", `do${"p"}_v1_${hex(64)}`),
  holding("shop.txt", "§", `shp${"at"}_${hex(32)}`),
  holding("ci.yml", "run: docker login -p §", `dckr_${"pat"}_${random(27)}`),
  holding("remote.txt", "origin https://§@dev.azure.com/org/_git/app (fetch)", random(52).toLowerCase()),
  holding("first.yaml", "env:\n  - value: §\n    name: DB_PASSWORD\n"),
  holding("flow.yaml", "env: [{name: DB_PASSWORD, value: § }]"),
  holding("backup.sh", "mysqldump -u root -p§ app > app.sql"),
  holding("deploy.sh", "curl -sS -u ci:§ https://repo.example"),
  holding("redis.conf", "port 6379\nrequirepass §\n"),
  holding("spinner.log", "\x1b[2K\x1b[1G§", TOKEN),
  holding("stack.yml", "    environment:\n      MYSQL_PASSWORD: §\n", "correcthorse"),
  // The other kinds that secretlint's recommended rules know.
  ...Object.entries({
    "ghp_": random(36),
    "github_pat_": random(82),
    "glpat-": random(20),
    "npm_": random(36),
    "sk-proj-": `${random(58)}T3BlbkFJ${random(58)}`,
    "sk-ant-api03-": `${random(93)}AA`,
    "gsk_": random(52),
    "hf_": random(34, "ABCDEFGHJKLMNPQRSTUVWXYZabcdefghijkmnopqrstuvwxyz"),
    "lin_api_": random(40),
    "ntn_": `12093487561${random(35)}`,
    "SG.": `${random(22)}.${random(43)}`,
    "glc_": random(60),
    "glsa_": `${random(32)}_${hex(8)}`,
    "ops_": btoa(JSON.stringify({ key: random(120) })),
    "vcp_": random(40),
    "dapi": hex(32),
    "figd_": random(40),
    "sk_live_": random(24),
    "tskey-": `auth-${random(12)}-${random(32)}`,
    "https://hooks.slack.com/services/": `T${upper(8)}/B${upper(9)}/${random(24)}`,
  }).map(([prefix, rest], i) =>
    holding(
      `token${i}.txt`,
      prefix.includes("/") ? `${prefix}§` : "use § here",
      prefix.includes("/") ? rest : prefix + rest,
    )
  ),
  holding("slack.txt", "§", `xox${"b"}-1234567890123-1234567890123-${random(24)}`),
];

export const WITHOUT_SECRETS = Object.entries({
  "Db.cs": "Db(string host, string password) { Host = host; Password = password; }",
  "Db2.cs": "{ Server = s; Password = p2w; Database = options.Name; }",
  "Db3.cs": 'var c = $"Server={host};Password={password};"; var d = $"Server=x;Pwd={cfg.Db.Value};";',
  "Db4.cs": 'String.Format("Server={0};Password={1}", a, b); "Server=db;Password="+pw+";"',
  "cli.js": "const database = open(); pwd = process.cwd();\nvar host=a;pwd=process.cwd();",
  "min.js": "a.host=b;a.password=c4ef;a.database=d;t.token=sha256Digest,e.password=base64url.decode(x)",
  "README.md": "postgres://user:password@localhost/db, mysql://u:<password>@h, redis://:YOUR_PASSWORD@h",
  "dev.yml":
    "url: postgres://postgres:postgres@localhost/db\npassword: changeme\ntoken: ${{ secrets.TOKEN }}",
  "template.yml": "a: postgres://u:$DB_PASS@h\nb: mysql://u:{{ pw }}@h\nc: amqp://u:%s@h\nd: x://u:****@h",
  "format.py": 'f"postgresql://{user}:{password}@{host}/db"\npassword = password1\nsecret = oauth2_secret',
  "dsn.go": 'fmt.Sprintf("%s:%s@tcp(%s)/x", u, p, h); "user:password@tcp(localhost)/db"',
  "vite.log":
    "http://localhost:5173/@vite/client http://localhost:${port}/@fs/a webpack://a:b/node_modules/@babel/x",
  "images.txt": `docker://alpine:3.18@sha256:${hex(64)} git+ssh://git@github.com:org/repo.git@v1`,
  "package-lock.json": `"js-tokens": {"integrity": "sha512-${random(86)}=="}, "csrf-token": "^1.0.0-beta.12"`,
  "go.sum": `github.com/a/token v1.0.0 h1:${random(43)}=`,
  "values.yaml": "existingSecret: postgres-credentials-v2\npassword: ''\ntoken: /var/run/secrets/k8s/token",
  "env.yaml":
    "- name: DB_PASSWORD\n  valueFrom:\n    secretKeyRef: {name: db, key: password}\n- name: A_TOKEN\n  value: $(B)",
  "vars.tf":
    "password = var.db_password\nsecret_key = aws_iam_access_key.ci2.secret\ntoken = data.x.y[0].token",
  "login_test.ts": 'login({ password: "password123" }); const token = "test-token-for-user-1";',
  "types.ts":
    "interface A { password: Uint8Array; token: OAuth2AccessTokenResponse }\n  password: Base64String\n",
  "en.json":
    '{"password": "Passwort", "wrongPassword": "At least 8 characters", "token": "access_token_v2_name"}',
  "page.json": `{"nextPageToken": "${random(40)}", "commit": "${hex(40)}", "id": "${UUID}"}`,
  "docs.md": `GITHUB_TOKEN=gh${"p"}_${"x".repeat(36)}\nSLACK=xox${"b"}-your-bot-token`,
  "ca.crt": pem("CERTIFICATE"),
  "public.txt": pem("PUBLIC KEY"),
  "cluster.yaml": `certificate-authority-data: ${btoa(pem("CERTIFICATE"))}`,
  "parse.js": `s.replace("${PRIVATE_KEY.split("\n")[0]}", normalizeLineEndingsBeforeParsing).replace("${
    PRIVATE_KEY.split("\n").at(-1)
  }", "")`,
}).map(([name, text]) => ({ name, text }));
