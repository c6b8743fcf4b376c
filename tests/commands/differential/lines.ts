/** Everyday command lines. Each group runs in order, from a new project. @TMP is a path in /tmp. */
const lines = (text) => text.trim().split("\n").map((line) => line.trim());

export const FILES = {
  ".gitignore": ".env\nnode_modules\n.venv\ntarget\n__pycache__\n*.o\n",
  ".env": "KEY=only-in-this-file-4821\n",
  ".npmrc": "save-exact=true\n",
  "a.txt": "pear\napple\n",
  "notes/one.md": "# One\n",
  "notes/two words.md": "# Two\n",
  "package.json": JSON.stringify({
    name: "app",
    version: "1.0.0",
    scripts: { test: "node --test", env: "node --env-file=.env -e 'process.exit(process.env.KEY ? 0 : 3)'" },
  }),
  "test/a.test.js": 'require("node:test")("passes", () => {});\n',
  "Makefile": "app: main.o\n\t$(CC) -o $@ $^\nclean:\n\trm -f app *.o\n",
  "main.c": "int main(void) { return 0; }\n",
};

export const GROUPS = {
  quick: {
    needs: [],
    lines: lines(`
      mv notes @TMP-notes
      mv @TMP-notes moved
      sort a.txt > @TMP.log; tail -n 1 @TMP.log > last
      git checkout -b f origin/main
      git add -A && git commit -m moved
      git push -u origin f
      git diff HEAD~1 --exit-code
      cp .env copy.txt`),
  },
  coreutils: {
    needs: ["perl"],
    lines: lines(String.raw`
      mkdir -p x/y && touch x/y/z && ln -s y x/link && ln a.txt hard
      cp -a notes copy && chmod -R go-rwx copy
      d=$(mktemp -d) && cp a.txt "$d" && sort "$d/a.txt" > sorted && rm -r "$d"
      sed -i.bak 's/pear/plum/' a.txt
      find . -name '*.bak' -delete
      find notes -name '*.md' -print0 | xargs -0 wc -l | sort > counts
      install -D -m 755 a.txt bin/tool
      split -l 1 a.txt part- && cat part-* > joined
      truncate -s 3 joined; dd if=/dev/zero of=zeros bs=1k count=2
      echo more | tee -a a.txt sorted >&2
      diff -u --label a --label b a.txt sorted > change.patch
      mv x y && rmdir y/y
      cd notes && rm "two words.md" && cp ../a.txt .
      mkfifo pipe && { echo through > pipe & cat pipe > got; wait; rm pipe; }
      cp a.txt ../other/ && mv ../other/a.txt back.txt
      test -r /etc/os-release && grep -c . /usr/include/stdio.h > lines
      which git make > found
      id -un > me
      cat missing
      rm -rf copy y bin`),
  },
  archives: {
    needs: ["zip", "unzip"],
    lines: lines(`
      tar czf n.tgz notes && mkdir out && tar xzf n.tgz -C out
      tar tzf n.tgz | sort > listing
      zip -qr n.zip notes && unzip -qo n.zip -d unzipped
      gzip -k a.txt && gunzip -c a.txt.gz > again
      tar cf @TMP.tar notes a.txt
      mkdir t && tar xf @TMP.tar -C t
      git archive -o head.tar HEAD && tar tf head.tar > members
      tar czf with-env.tgz .env a.txt && tar tzf with-env.tgz > names
      tar cf - notes | (cd ../other && tar xf -)`),
  },
  git: {
    needs: [],
    lines: lines(`
      git status --short && git diff --exit-code
      git checkout -b f origin/main
      echo b > b.txt && git add . && git commit -m b
      git commit --amend -m "b again"
      git push -u origin f
      git branch -m f g
      git mv b.txt c.txt && git stash
      git stash pop && git commit -am c
      git switch main && git merge --no-ff -m merge g
      git branch -d g
      git tag -a v1 -m one && git push --tags origin main
      git remote add up https://example.com/up.git
      git remote set-url up https://example.com/other.git && git remote rename up upstream
      git config user.name Other && git config pull.rebase true
      git fetch origin && git pull
      git revert --no-edit -m 1 HEAD
      git reset --hard HEAD~1
      git worktree add ../wt -b w
      cd ../wt && echo w > w.txt && git add w.txt && git commit -m w
      git cherry-pick w
      git worktree remove ../wt
      git worktree prune && git branch -D w
      git clone -q ../origin.git clone
      rm -rf clone
      git -c protocol.file.allow=always submodule add ../other sub && git commit -m sub
      git submodule deinit -f sub
      git -c protocol.file.allow=always submodule update --init
      git format-patch -1 --stdout > @TMP.patch
      git bisect start HEAD HEAD~2 && git bisect reset
      touch junk && git clean -fd
      git gc -q
      git init -q -b main fresh && cd fresh && git commit --allow-empty -m first`),
  },
  npm: {
    needs: ["node", "npm"],
    lines: lines(`
      npm install
      npm install -D tidy
      npx tidy --write a.txt
      npm test > @TMP.log 2>&1; grep -c '^. pass' @TMP.log > passed
      npm run env
      npm run missing
      npm pkg set description=changed
      npm version patch --no-git-tag-version
      npm pack --silent
      rm -rf node_modules && npm ci
      npm ls --depth=0
      npm uninstall tidy`),
  },
  pnpm: {
    needs: ["node", "pnpm"],
    lines: lines(`
      pnpm install
      pnpm add -D tidy
      pnpm exec tidy --check a.txt
      pnpm test
      rm -rf node_modules && pnpm install --frozen-lockfile --offline
      pnpm remove tidy`),
  },
  python: {
    needs: ["python3"],
    lines: lines(`
      python3 -m venv .venv
      source .venv/bin/activate && pip install tidy
      .venv/bin/pip freeze > requirements.txt
      .venv/bin/python -m tidy a.txt
      python3 -c "import tempfile, shutil; shutil.move(shutil.copy('a.txt', tempfile.mkdtemp()), 'b.txt')"
      python3 -c "import multiprocessing as m; print(m.Pool(2).map(abs, [-1]))" > pool
      python3 -c "import sqlite3; sqlite3.connect('d.db').execute('create table t(a)')"
      .venv/bin/pip uninstall -y tidy
      rm -rf .venv`),
  },
  uv: {
    needs: ["python3", "uv"],
    lines: lines(`
      uv init --bare --name app
      uv add tidy
      uv run python -m tidy a.txt
      uv pip freeze > frozen
      rm -rf .venv && uv sync --offline
      uv remove tidy`),
  },
  make: {
    needs: ["make", "cc"],
    lines: lines(`
      make -j$(nproc)
      ./app
      make -q
      cc -c main.c -o @TMP.o && ar rcs lib.a @TMP.o
      make missing
      make clean`),
  },
  go: {
    needs: ["go"],
    lines: lines(String.raw`
      mkdir g && cd g && go mod init example.com/g
      printf 'package main\nfunc main( ) { }\n' > g/main.go && cd g && go fmt
      cd g && go build -o app . && ./app
      cd g && go run .
      cd g && go mod tidy
      cd g && go list ./... > packages`),
  },
  cargo: {
    needs: ["cargo", "cc"],
    lines: lines(`
      cargo new --vcs none r
      cd r && cargo build
      cd r && cargo run -q > said
      cd r && cargo test
      cd r && cargo clean
      cargo new --lib ../library`),
  },
};
