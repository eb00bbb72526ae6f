<script lang="ts">
  import { untrack } from "svelte";

  import { valueName } from "../../i18n/names";
  import { t } from "../../i18n/text.svelte";
  import type { Dimension } from "../../ipc/types";
  import { Answer } from "../../state/answer.svelte";
  import { explore, filterOf } from "../../state/explore.svelte";

  const { dimension }: { dimension: Dimension } = $props();

  const mostShown = 100;
  const chosen = $derived(explore.view.filter[filterOf[dimension]]);
  // What is ticked here must not narrow the list itself.
  const answer = new Answer("filter_values", () => {
    const question = untrack(() => explore.question);
    const filter = { ...question.query.filter, [filterOf[dimension]]: [] };
    return { dimension, selection: { ...question, query: { ...question.query, filter } } };
  });
  let search = $state("");
  const values = $derived(
    [...new Set([...untrack(() => chosen), ...(answer.value ?? [])])].filter((value) =>
      `${value} ${valueName(dimension, value)}`.toLowerCase().includes(search.trim().toLowerCase()),
    ),
  );

  function toggle(value: string) {
    explore.setFilter(
      dimension,
      chosen.includes(value) ? chosen.filter((other) => other !== value) : [...chosen, value],
    );
  }
</script>

<input
  class="search"
  aria-label={t("action.search")}
  placeholder={t("action.search")}
  bind:value={search}
  {@attach (input) => input.focus()}
/>
{#each values.slice(0, mostShown) as value (value)}
  <label class="option" title={value}>
    <input type="checkbox" checked={chosen.includes(value)} onchange={() => toggle(value)} />
    <span class="clip">{valueName(dimension, value)}</span>
  </label>
{:else}
  {#if !answer.isLoading}<p class="muted small">{answer.error ?? t("explore.nothing")}</p>{/if}
{/each}
{#if values.length > mostShown}<p class="muted small">{t("explore.search_more")}</p>{/if}

<style>
  .search {
    width: 100%;
    margin-bottom: 4px;
  }
  p {
    padding: 5px 8px;
  }
</style>
