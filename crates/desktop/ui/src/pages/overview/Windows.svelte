<script lang="ts">
  import Card from "../../components/Card.svelte";
  import Costs from "../../components/Costs.svelte";
  import Meter from "../../components/Meter.svelte";
  import Tokens from "../../components/Tokens.svelte";
  import { dateTime, duration, money, percentage, time } from "../../i18n/format";
  import { t } from "../../i18n/text.svelte";
  import type { Blocks } from "../../ipc/types";
  import { app } from "../../state/app.svelte";

  const { windows }: { windows: Blocks } = $props();

  const windowMinutes = 300;
  const blocks = $derived(windows.blocks.filter((block) => block.is_active));
  const limits = $derived(windows.limits.filter((limit) => limit.is_current));

  $effect(() => {
    app.showsOpenWindow = blocks.length + limits.length > 0;
    return () => (app.showsOpenWindow = false);
  });
</script>

<Card title={t("window.title")}>
  {#each blocks as block (block.agent + block.start)}
    <div class="stack tight">
      <p class="row spread">
        <span>
          {app.agentName(block.agent)}
          {#if block.is_inferred}<span class="badge">{t("window.inferred")}</span>{/if}
        </span>
        <span>
          <span class="muted small"><Tokens figures={block} length="short" /> {t("figure.tokens")} ·</span>
          <b><Costs figures={block} /></b>
        </span>
      </p>
      {#if block.pace}
        <Meter
          label={t("window.elapsed")}
          value={windowMinutes - Number(block.pace.minutes_left)}
          max={windowMinutes}
        />
      {/if}
      <p class="row spread muted small">
        <span>{time(block.start)} – {time(block.end)}</span>
        {#if block.pace?.projected_cost.length}
          <span>{t("budget.forecast", { amount: block.pace.projected_cost.map(money).join(" · ") })}</span>
        {/if}
      </p>
    </div>
  {:else}
    <p class="muted">{t("window.none")}</p>
  {/each}
  {#each limits as limit, index (index)}
    {const label = $derived(
      t("window.limit", {
        agent: app.agentName(limit.agent),
        name: limit.window_minutes ? duration(limit.window_minutes) : limit.name,
      }),
    )}
    <div class="stack tight" title="{limit.source} · {limit.name}">
      <p class="row spread"><span>{label}</span><b>{percentage(limit.used_percent)}</b></p>
      <Meter
        {label}
        value={limit.used_percent}
        max={100}
        color={limit.used_percent < 80 ? "--series-1" : "--series-2"}
      />
      {#if limit.resets_at}<p class="muted small">
          {t("window.resets", { time: dateTime(limit.resets_at) })}
        </p>{/if}
    </div>
  {/each}
</Card>

<style>
  b {
    font-weight: 600;
  }
</style>
