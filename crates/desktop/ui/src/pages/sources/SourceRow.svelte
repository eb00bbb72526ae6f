<script lang="ts">
  import ChevronRight from "@lucide/svelte/icons/chevron-right";

  import Schedule from "../../components/Schedule.svelte";
  import Switch from "../../components/Switch.svelte";
  import { count, dateTime } from "../../i18n/format";
  import { homePath } from "../../i18n/names";
  import { t } from "../../i18n/text.svelte";
  import { ask } from "../../ipc/client";
  import type { ScheduleSettings, Source } from "../../ipc/types";
  import { app } from "../../state/app.svelte";

  const { source, schedule }: { source: Source; schedule: ScheduleSettings } = $props();

  const tones: Partial<Record<string, string>> = {
    ok: "good",
    partial: "warn",
    failed: "bad",
    warning: "warn",
    error: "bad",
  };
  const runs = $derived(app.status?.sources.find(({ agent }) => agent === source.agent));
  let isOpen = $state(false);

  function setEnabled(is_enabled: boolean) {
    void app.change(() => ask("set_source_enabled", { id: source.id ?? "", is_enabled }));
  }
</script>

<li aria-label={source.name}>
  <div class="summary">
    <button class="name" aria-expanded={isOpen} onclick={() => (isOpen = !isOpen)}>
      <ChevronRight size={15} />
      <span class="clip">
        <b>{source.name}{source.label ? ` · ${source.label}` : ""}</b>
        <span class="muted small" title={source.root}>{homePath(source.root ?? "")}</span>
      </span>
    </button>
    <span class="row">
      {#if source.tokens && !source.verified}
        <span class="badge" title={t("sources.unverified_note")}>{t("sources.unverified")}</span>
      {:else if source.tokens}
        <span class="badge accent">{t("sources.verified")}</span>
      {/if}
      <span class="badge {tones[source.status]}">{t(`status.${source.status}`)}</span>
    </span>
    <span class="updated muted small" title={t("sources.updated")}>
      {source.updated_at ? dateTime(source.updated_at) : ""}
    </span>
    <Switch
      label={t("sources.read", { name: source.name })}
      isOn={source.tokens && source.status !== "disabled"}
      disabled={!source.tokens || source.status === "gone"}
      onchange={setEnabled}
    />
  </div>
  {#if isOpen}
    <div class="details stack">
      <dl class="facts">
        {#each [["dimension.host", source.host], ["sources.files", count(source.files)], ["sources.deleted", source.deleted_files !== 0 && count(source.deleted_files)], ["sources.updated", source.updated_at && dateTime(source.updated_at)], ["sources.last_run", runs?.last_run && dateTime(runs.last_run)], ["sources.next_run", runs?.next_run && dateTime(runs.next_run.at)], ["sources.polling", runs?.watching.mode === "polling" && runs.watching.reason], ["sources.gaps", source.gaps?.replaceAll("`", "")], ["sources.diagnostics", count(source.diagnostic_count)]] as const as [key, value] (key)}
          {#if value}<dt>{t(key)}</dt>
            <dd>{value}</dd>{/if}
        {/each}
      </dl>
      {#each source.diagnostics as found, index (index)}
        <div class="finding">
          <p>
            <span class="badge {tones[found.severity]}">{found.code}</span>
            {found.message}
            {found.count === 1 ? "" : `×${count(found.count)}`}
          </p>
          <p class="muted"><code>{homePath(found.file)}{found.line === 0 ? "" : `:${found.line}`}</code></p>
          <p class="muted small">{found.help}</p>
        </div>
      {/each}
      {#if source.tokens}
        {const own = $derived(schedule.sources[source.agent])}
        <Schedule
          key="schedule.sources.{source.agent}"
          enabled={own?.enabled ?? true}
          watch={own?.watch ?? schedule.watch}
          every={own?.every ?? null}
          at={own?.at ?? []}
        />
      {/if}
    </div>
  {/if}
</li>

<style>
  li {
    border-top: 1px solid var(--line);
  }
  .summary,
  .name {
    display: flex;
    align-items: center;
    gap: 4px 12px;
  }
  .summary {
    flex-wrap: wrap;
    padding: 9px 0;
  }
  .name {
    flex: 1 1 160px;
    min-width: 0;
    gap: 8px;
  }
  .name :global(svg) {
    color: var(--muted);
  }
  .name[aria-expanded="true"] :global(svg) {
    rotate: 90deg;
  }
  b {
    margin-right: 6px;
    font-weight: 500;
  }
  .updated {
    min-width: 140px;
    text-align: right;
  }
  .details {
    padding: 2px 0 16px 23px;
  }
  .finding {
    padding: 10px 12px;
    border-radius: 8px;
    background: var(--sunken);
    overflow-wrap: anywhere;
  }
</style>
