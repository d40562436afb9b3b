import { defineConfig } from "vitest/config";

export default defineConfig({
  // "@belfry-notify/web" means its sources here, not a build.
  resolve: { conditions: ["belfry-source"] },
  ssr: { resolve: { conditions: ["belfry-source"] } },
  test: { include: ["**/*.test.ts"], testTimeout: 30_000 },
});
