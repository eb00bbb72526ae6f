<script lang="ts">
  import RefreshCw from "@lucide/svelte/icons/refresh-cw";
  import X from "@lucide/svelte/icons/x";

  import { count } from "../i18n/format";
  import { t } from "../i18n/text.svelte";
  import { ask } from "../ipc/client";
  import { app } from "../state/app.svelte";
  import Meter from "./Meter.svelte";

  const { progress, status } = $derived(app);
  const [label, Icon] = $derived(progress ? [t("action.cancel"), X] : [t("action.refresh"), RefreshCw]);
  const mode = $derived.by(() => {
    if (status?.is_paused) return "paused";
    if (status?.sources.some(({ watching }) => watching.mode !== "off")) return "live";
    return status?.sources.some(({ rule }) => rule) ? "scheduled" : "manual";
  });
</script>

<div class="stack tight">
  <p class="detail muted small" role="status">
    {#if progress}
      {app.agentName(status?.scanning ?? "")}<br />
      {t("refresh.progress", { done: count(progress.files_done), total: count(progress.files_total) })}
    {:else if status}
      <span class={["dot", { live: mode === "live" }]}></span>{t(`refresh.${mode}`)}
    {/if}
  </p>
  {#if progress}
    <Meter
      role="progressbar"
      label={t("action.refresh")}
      value={Number(progress.bytes_done)}
      max={Number(progress.bytes_total) || 1}
    />
  {/if}
  <button
    class="button"
    aria-label={label}
    onclick={() => (progress ? app.attempt(() => ask("cancel", null)) : app.refresh())}
  >
    <Icon size={14} /><span class="detail">{label}</span>
  </button>
</div>

<style>
  p {
    padding: 0 4px 2px;
  }
  .dot {
    display: inline-block;
    width: 7px;
    height: 7px;
    margin: 0 7px 1px 0;
    border-radius: 50%;
    background: var(--series-other);
  }
  .live {
    background: var(--good);
  }
</style>
