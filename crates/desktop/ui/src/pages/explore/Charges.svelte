<!-- @component The arithmetic behind an amount. -->
<script lang="ts">
  import Count from "../../components/Count.svelte";
  import Quantity from "../../components/Quantity.svelte";
  import { exactMoney } from "../../i18n/format";
  import { t } from "../../i18n/text.svelte";
  import type { RateUse } from "../../ipc/types";

  interface Props {
    priced: Pick<RateUse, "card" | "charges" | "assumptions">;
    unpriced: RateUse["unpriced"];
  }
  const { priced, unpriced }: Props = $props();
  const { card, charges, assumptions } = $derived(priced);
</script>

{#if card}
  <div class="scroll">
    <table>
      <thead>
        <tr>
          <th scope="col">{card.model}</th>
          <th scope="col">{t("explain.count")}</th>
          <th scope="col">{t("explain.rate")}</th>
          <th scope="col">{t("figure.cost")}</th>
        </tr>
      </thead>
      <tbody>
        {#each charges as { item, count, rate, amount }, index (index)}
          <tr>
            <th scope="row">{t(item === "input" ? "figure.uncached_input" : `figure.${item}`)}</th>
            <td><Count value={count} /></td>
            <td class="muted">
              {#if rate !== null}
                {t(item.endsWith("_search") ? "explain.per_thousand" : "explain.per_million", {
                  rate: exactMoney({ amount: rate, currency: card.currency }),
                })}
              {/if}
            </td>
            <td>
              <Quantity
                quantity={{ exact: amount, is_partial: false }}
                measure={{ unit: "cost", kind: "reference", currency: card.currency }}
                length="exact"
              />
            </td>
          </tr>
        {/each}
      </tbody>
    </table>
  </div>
  <p class="muted small">
    {t("explain.price_source", { source: card.source })}
    {#if assumptions.length > 0}
      · {t("explain.assumed", { list: assumptions.map((name) => t(`assumed.${name}`)).join(", ") })}
    {/if}
  </p>
{:else}
  <p><span class="badge warn">{t("value.unpriced")}</span> {unpriced ? t(`unpriced.${unpriced}`) : ""}</p>
{/if}

<style>
  table {
    table-layout: fixed;
    min-width: 520px;
  }
  p {
    overflow-wrap: anywhere;
  }
</style>
