import tailwindcss from "@tailwindcss/vite";
import react from "@vitejs/plugin-react";
import { defineConfig } from "vite";

export default defineConfig({
  plugins: [react(), tailwindcss()],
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
