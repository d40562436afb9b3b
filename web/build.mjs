// Builds the committed bundles, so that Go alone can serve every page.
//
//   node web/build.mjs [--check] [name...]
//
// A name is "belfry" or an example's folder. --check writes nothing, and fails if a bundle is out of date.
import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { parseArgs } from "node:util";
import { build } from "esbuild";

const { values, positionals: names } = parseArgs({ options: { check: { type: "boolean" } }, allowPositionals: true });

const examples = existsSync("examples") ? readdirSync("examples") : [];
const bundles = [
  { name: "belfry", entry: "web/src/index.ts", outfile: "web/bundle/belfry.js" },
  ...examples.map((name) => ({
    name,
    entry: `examples/${name}/page/main.ts`,
    outfile: `examples/${name}/static/main.js`,
  })),
].filter(({ name, entry }) => existsSync(entry) && (names.length === 0 || names.includes(name)));

// esbuild leaves template literals alone, and most of the elements is markup and styles in them.
const dropIndentation = (build) =>
  build.onLoad({ filter: /web.src.elements.*\.ts$/ }, ({ path }) => ({
    loader: "ts",
    contents: readFileSync(path, "utf8")
      .replace(/css`[^`]*`/g, (css) => css.replace(/\/\*.*?\*\//g, "").replace(/\s*([{};])\s*|([:,])\s+/g, "$1$2"))
      .replace(/\n +/g, "\n"),
  }));

// An example loads the elements from the API, as a user's page would.
const servedElements = (build) =>
  build.onResolve({ filter: /^@belfry-notify\/web$/ }, () => ({ path: "/belfry.js", external: true }));

for (const { entry, outfile } of bundles) {
  const { outputFiles } = await build({
    entryPoints: [entry],
    bundle: true,
    minify: true,
    format: "esm",
    target: "es2022",
    conditions: ["belfry-source"],
    plugins: [dropIndentation, servedElements].map((setup) => ({ name: setup.name, setup })),
    write: false,
  });
  const { text } = outputFiles[0];
  if (!values.check) {
    mkdirSync(dirname(outfile), { recursive: true });
    writeFileSync(outfile, text);
  } else if (!existsSync(outfile) || readFileSync(outfile, "utf8") !== text) {
    console.error(`${outfile} is out of date; run make web and commit it.`);
    process.exitCode = 1;
  }
}
