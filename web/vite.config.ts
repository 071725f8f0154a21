import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { brotliCompressSync, constants, gzipSync } from "node:zlib";
import tailwindcss from "@tailwindcss/vite";
import react from "@vitejs/plugin-react";
import { createElement } from "react";
import { renderToStaticMarkup } from "react-dom/server";
import { defineConfig, type Plugin } from "vite";
import { routes } from "../core/api/routes.ts";
import { Avatar } from "./ui/avatar.tsx";

/** The API's client reads only methods and paths. So a schema loads with the form that uses it. */
function bareRoutes(): Plugin {
  const id = "\0bare-routes";
  const bare = Object.entries(routes).map(([name, { method, path }]) => [name, { method, path }]);
  return {
    name: "bare-routes",
    enforce: "pre",
    resolveId: {
      filter: { id: /^\.\/routes\.ts$/ },
      handler: (_, importer) => (importer?.endsWith("/core/api/client.ts") ? id : null),
    },
    load: {
      filter: { id: /^\0bare-routes$/ },
      handler: () => `export const routes = ${JSON.stringify(Object.fromEntries(bare))};`,
    },
  };
}

/** The tab's icons are the avatar itself. */
function favicons(): Plugin {
  const files = { "favicon.svg": "idle", "favicon-unsure.svg": "unsure" } as const;
  return {
    name: "favicons",
    generateBundle() {
      for (const [fileName, expression] of Object.entries(files)) {
        const source = renderToStaticMarkup(createElement(Avatar, { expression }));
        this.emitFile({ type: "asset", fileName, source });
      }
    },
  };
}

/** Writes FILE.br and FILE.gz, which the server sends to browsers that accept them. */
function precompress(): Plugin {
  // Higher levels are much slower, and every fresh start waits for this build.
  const params = { [constants.BROTLI_PARAM_QUALITY]: 9 };
  return {
    name: "precompress",
    writeBundle({ dir = "" }, bundle) {
      for (const name of Object.keys(bundle).filter((name) => /\.(js|css)$/.test(name))) {
        const path = join(dir, name);
        const bytes = readFileSync(path);
        writeFileSync(`${path}.br`, brotliCompressSync(bytes, { params }));
        writeFileSync(`${path}.gz`, gzipSync(bytes));
      }
    },
  };
}

export default defineConfig({
  plugins: [react(), tailwindcss(), bareRoutes(), favicons(), precompress()],
  build: {
    outDir: "../dist/web",
    emptyOutDir: true,
    // The content security policy allows no data: addresses.
    assetsInlineLimit: 0,
    rolldownOptions: {
      output: {
        codeSplitting: {
          groups: [
            // Kept together, so that zod is configured before any other chunk defines a schema.
            { name: "zod", test: /node_modules[\\/]zod[\\/]|jitless\.ts$/ },
            // Every screen needs these, and one request for them beats twenty.
            {
              name: "react",
              test: /node_modules[\\/](react|react-dom|@tanstack|lucide-react)[\\/]/,
            },
          ],
        },
      },
    },
  },
});
