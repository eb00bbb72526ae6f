<script lang="ts">
  import Card from "../../components/Card.svelte";
  import Meter from "../../components/Meter.svelte";
  import Quantity from "../../components/Quantity.svelte";
  import { fullName, shareNames } from "../../i18n/names";
  import { t } from "../../i18n/text.svelte";
  import type { Keys, Measure, Share } from "../../ipc/types";

  interface Props {
    projects: Share[];
    measure: Measure;
    range: string;
    onchoose: (keys: Keys) => void;
  }
  const { projects, measure, range, onchoose }: Props = $props();
  const names = $derived(shareNames("project", projects));
</script>

<Card title={t("overview.projects")} note={range}>
  <ul>
    {#each projects as { keys, total, fraction }, index (index)}
      <li class="stack tight">
        <p title={keys && fullName(keys)}>
          {#if keys?.project}
            <button class="clip" onclick={() => onchoose(keys)}>{names[index]}</button>
          {:else}
            <span class="muted">{names[index]}</span>
          {/if}
          <Quantity quantity={total} {measure} length="short" />
        </p>
        <Meter
          label={names[index] ?? ""}
          value={fraction ?? 0}
          color={keys ? "--series-0" : "--series-other"}
        />
      </li>
    {/each}
  </ul>
</Card>

<style>
  ul {
    display: grid;
    grid-template-columns: repeat(auto-fill, minmax(max(200px, 22%), 1fr));
    gap: 14px 28px;
  }
  p {
    display: flex;
    justify-content: space-between;
    gap: 10px;
  }
  button:hover {
    color: var(--accent);
  }
</style>
