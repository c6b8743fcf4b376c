/** An hour's development on three projects, call by call as an agent makes them. */

/** A command for `sh_exec`, which is meant to fail if it starts with "! ", or another tool with its arguments. */
export type JobCall = string | readonly [tool: string, args: Record<string, unknown>];

export interface JobProject {
  readonly files: Record<string, string>;
  readonly calls: readonly JobCall[];
  /** The programs in it that need the network. */
  readonly online: readonly string[];
}

const lines = (text: string): string[] => text.trim().split("\n").map((line) => line.trim());
const read = (path: string): JobCall => ["fs_read", { path }];
const write = (path: string, content: string): JobCall => ["fs_write", { path, content }];
const edit = (
  path: string,
  old_str: string,
  new_str: string,
): JobCall => ["fs_edit", { path, old_str, new_str }];
const serve = (command: string): JobCall => ["sh_spawn", { command }];
const LOGS: JobCall = ["sh_spawn_read", {}];
const STOP: JobCall = ["sh_spawn_kill", {}];
const WAITING = "--retry 30 --retry-connrefused --retry-delay 1";

const node = (port: number): JobProject => ({
  online: ["npm install", "npm run dev", "curl"],
  files: {
    ".gitignore": "node_modules\ndist\n.env\n*.log\n",
    ".env": "API_KEY=only-in-this-file-4821\n",
    ".npmrc": "save-exact=true\n",
    "package.json": JSON.stringify({
      name: "shop",
      version: "1.0.0",
      scripts: {
        test: "node --test",
        build: "mkdir -p dist && cp src/*.js dist/",
        dev: "node src/server.js",
      },
    }),
    "src/cart.js": "exports.total = (items) => items.reduce((sum, item) => sum + item.price, 0);   \n",
    "src/server.js": `const { total } = require("./cart");
require("http").createServer((_, reply) => reply.end(JSON.stringify({ total: total([{ price: 2 }]) }))).listen(${port}, "127.0.0.1");\n`,
    "test/cart.test.js": `const { total } = require("../src/cart");
require("node:test")("adds", () => require("assert").equal(total([{ price: 2, count: 3 }]), 6));\n`,
  },
  calls: [
    ["fs_list", { path: "." }],
    read("package.json"),
    ...lines(`ls -la && git log --oneline | head -5
      git status --short && git diff
      grep -rn "total" src test --include='*.js'
      node --version && npm --version
      cat .gitignore; git remote -v; git branch -a
      npm install
      npm install --save-dev tidy 2>&1 | tail -5
      npm ls --depth=0
      npm pkg set description="A shop"
      git checkout -b fix/quantities
      ! npm test`),
    read("src/cart.js"),
    edit("src/cart.js", "item.price", "item.price * (item.count ?? 1)"),
    ...lines(String.raw`npm test 2>&1 | tail -15
      ! npx tidy --check src/cart.js
      npx tidy --write src/*.js
      ./node_modules/.bin/tidy --check src/cart.js
      node -e "console.log(require('./src/cart').total([{ price: 5 }]))"
      NODE_ENV=production npm run build && ls dist
      npm test > test.log 2>&1; tail -n 5 test.log
      awk '/pass/ { print $NF }' test.log`),
    "cat > src/tax.js <<'EOF'\nexports.tax = (amount) => amount * 0.2;\nEOF",
    ["fs_move", { source: "src/tax.js", destination: "src/vat.js" }],
    "sed -i 's/tax/vat/' src/vat.js && cat src/vat.js",
    serve("npm run dev"),
    ...lines(String.raw`curl -s ${WAITING} http://localhost:${port}/
      curl -s -o /dev/null -w '%{http_code}\n' http://localhost:${port}/health
      curl -s -X POST localhost:${port}/cart -H 'Content-Type: application/json' -d '{"price": 3}' > reply.json
      ps aux | grep server.js | head -3`),
    LOGS,
    STOP,
    serve("npm run dev"),
    `sleep 1 && curl -fsS ${WAITING} localhost:${port}/`,
    STOP,
    ["fs_delete", { path: "reply.json" }],
    ...lines(`git add -A && git diff --cached --stat
      git commit -m "Count quantities"
      echo "// later" >> src/vat.js && git stash
      git stash pop && git checkout -- src/vat.js
      git checkout main && git merge fix/quantities && git branch -d fix/quantities
      rm -rf node_modules dist && npm ci
      rm -rf node_modules && rm -f test.log && git status --short`),
  ],
});

const python = (port: number): JobProject => ({
  online: ["pip install", "python -m http.server", "curl"],
  files: {
    ".gitignore": ".venv\n__pycache__\n",
    "pyproject.toml": '[project]\nname = "stats"\nversion = "1.0"\n',
    "requirements.txt": "tidy\n",
    "stats/__init__.py": "",
    "stats/core.py": "def mean(values):   \n    return sum(values) // len(values)\n",
    "tests/test_core.py": `import unittest\nfrom stats.core import mean\n\n
class Mean(unittest.TestCase):\n    def test_half(self):\n        self.assertEqual(mean([1, 2]), 1.5)\n`,
  },
  calls: [
    ["fs_list", { path: "." }],
    read("pyproject.toml"),
    ...lines(`find . -name '*.py' -not -path './.venv/*' | xargs wc -l
      which python3 && python3 --version
      cat requirements.txt
      python3 -m venv .venv
      source .venv/bin/activate && pip install -r requirements.txt
      .venv/bin/python -m pip install --quiet --upgrade tidy
      .venv/bin/pip freeze > requirements.lock
      .venv/bin/pip list 2>/dev/null | grep -i tidy
      git switch -c true-division
      ! source .venv/bin/activate && python -m unittest discover -s tests`),
    read("stats/core.py"),
    edit("stats/core.py", "//", "/"),
    write(
      "stats/cli.py",
      "import sys\nfrom stats.core import mean\nprint(mean([float(a) for a in sys.argv[1:]]))\n",
    ),
    ...lines(`source .venv/bin/activate && python -m unittest discover -s tests -v
      . .venv/bin/activate && python -m tidy stats/*.py
      PYTHONPATH=. .venv/bin/python stats/cli.py 1 2 3
      python3 -c "from stats.core import mean; print(mean([2, 4]))"
      for f in stats/*.py; do python3 -m py_compile "$f" || echo "bad $f"; done`),
    "python3 - <<'EOF'\nimport json\njson.dump({'mean': 1.5}, open('report.json', 'w'))\nEOF",
    ["sh_session_start", {}],
    ...["source .venv/bin/activate", "python", "from stats.core import mean", "mean([1, 4])", "exit()"]
      .map((command): JobCall => ["sh_session_send", { command }]),
    ["sh_session_close", {}],
    serve(`python3 -m http.server ${port} --bind 127.0.0.1`),
    ...lines(`curl -s ${WAITING} http://127.0.0.1:${port}/report.json
      curl -sI http://127.0.0.1:${port}/ | head -1`),
    LOGS,
    STOP,
    ...lines(`git diff
      git stash -u && git stash list && git stash pop
      git add . && git commit -q -m "$(printf 'Divide truly\\n\\nA mean is rarely whole.')"
      git log --stat -1
      git show HEAD:stats/core.py | head
      git diff main...HEAD --name-only | xargs grep -c mean || true
      git switch main && git merge --no-ff -m "Merge" true-division && git tag v1.1
      find . -name __pycache__ -type d -not -path './.venv/*' -exec rm -rf {} +
      rm -rf .venv
      git status`),
  ],
});

const c: JobProject = {
  online: [],
  files: {
    ".gitignore": "*.o\na.out\nbuild\n",
    "Makefile": "a.out: main.o words.o\n\t$(CC) $(CFLAGS) $^\nclean:\n\trm -f *.o a.out\n",
    "words.h": "int words(const char *text);\n",
    "words.c": '#include "words.h"\nint words(const char *text) {\n  int n = 0;\n' +
      "  for (; *text; text++) n += *text == ' ';\n  return n;\n}\n",
    "main.c": '#include <stdio.h>\n#include "words.h"\n' +
      'int main(int argc, char **argv) {\n  printf("%d\\n", words(argc > 1 ? argv[1] : ""));\n}\n',
  },
  calls: [
    ["fs_list", { path: "." }],
    read("Makefile"),
    read("words.c"),
    ...lines(`wc -l *.c *.h
      grep -n "isspace" /usr/include/ctype.h | head -3
      cat /etc/os-release | head -2
      gcc --version | head -1
      make -j$(nproc)
      ./a.out "one two"`),
    write("check.sh", '#!/bin/sh\ntest "$(./a.out "one two")" = 2\n'),
    "chmod +x check.sh",
    "! ./check.sh",
    "git checkout -b count-last-word",
    edit("words.c", "int n = 0;", "int n = *text != 0;"),
    ...lines(String.raw`make && ./check.sh && echo OK
      make clean && make CFLAGS="-Wall -O2" 2>&1 | tee build.log
      mkdir -p build && cd build && gcc -g -I.. ../main.c ../words.c -o words && ./words "a b c"
      perl -pi -e 's/\bn\b(?!")/count/g' words.c && make
      ln -sf build/words latest && ./latest "a b"
      nm a.out | grep -c words; ldd ./a.out
      ./a.out "x y z" > out.txt && diff out.txt <(echo 3)
      time ./check.sh
      gcc -E main.c | tail -n 5
      export CFLAGS=-g; make -B && size a.out
      git blame -s words.c | head -3
      tar czf /tmp/words.tgz *.c *.h Makefile
      cp words.c words.c.bak && sed -i 's/count/total/g' words.c && mv words.c.bak words.c`),
    ["fs_delete", { path: "out.txt" }],
    ["history_undo", {}],
    ...lines(`rm -f out.txt build.log latest
      git add -A && git commit -m "Count the last word"
      git commit --amend --no-edit && git rebase main
      echo "/* wip */" >> main.c; git stash; git stash drop
      git checkout main && git merge --ff-only count-last-word
      make clean && rm -rf build && git clean -fd
      git status -sb`),
  ],
};

export const jobProjects = (port: number): Record<string, JobProject> => ({
  shop: node(port),
  stats: python(port),
  words: c,
});
