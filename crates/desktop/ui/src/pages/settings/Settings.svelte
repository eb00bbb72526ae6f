<script lang="ts">
  import PageHeader from "../../components/PageHeader.svelte";
  import { homePath } from "../../i18n/names";
  import { t } from "../../i18n/text.svelte";
  import type { AppSetup } from "../../ipc/types";
  import Background from "./Background.svelte";
  import Budgets from "./Budgets.svelte";
  import Data from "./Data.svelte";
  import General from "./General.svelte";
  import Prices from "./Prices.svelte";
  import Privacy from "./Privacy.svelte";
  import Retention from "./Retention.svelte";

  const { setup }: { setup: AppSetup } = $props();
</script>

<PageHeader note="tokledger {setup.version}" />
<div class="columns">
  <div class="stack">
    <General {setup} />
    <Background {setup} />
    <Privacy {setup} />
  </div>
  <div class="stack">
    <Budgets {setup} />
    <Prices />
    <Data />
    <Retention />
  </div>
</div>
<p class="muted small">{t("settings.file", { path: homePath(setup.paths.config_folder) })}</p>

<style>
  .columns {
    display: grid;
    grid-template-columns: repeat(auto-fit, minmax(min(440px, 100%), 1fr));
    gap: 14px;
  }
</style>
