<script lang="ts">
  import Count from "../../components/Count.svelte";
  import { exactMoney } from "../../i18n/format";
  import { valueName } from "../../i18n/names";
  import { t } from "../../i18n/text.svelte";
  import type { UsedModel } from "../../ipc/types";

  const { models }: { models: UsedModel[] } = $props();
  const items = ["input", "cache_read", "output"] as const;
</script>

<p class="muted">{t("prices.rates_note")}</p>
<div class="scroll">
  <table>
    <thead>
      <tr>
        <th scope="col">{t("dimension.model")}</th>
        <th scope="col">{t("figure.tokens")}</th>
        {#each items as item (item)}<th scope="col">
            {t(item === "input" ? "figure.total_input" : `figure.${item}`)}
          </th>{/each}
      </tr>
    </thead>
    <tbody>
      {#each models as { model, service_tier, known_tokens, unpriced_tokens, current_card: card }, index (index)}
        <tr>
          <th scope="row">
            {valueName("model", model)}
            {#if service_tier}<span class="badge">{service_tier}</span>{/if}
            {#if unpriced_tokens !== 0}<span class="badge warn">{t("value.unpriced")}</span>{/if}
          </th>
          <td><Count value={known_tokens} length="short" /></td>
          {#each items as item (item)}
            {const amount = $derived(card?.rates[item])}
            <td>
              {#if card && amount}{exactMoney({ amount, currency: card.currency })}{:else}<Count
                  value={null}
                />{/if}
            </td>
          {/each}
        </tr>
      {/each}
    </tbody>
  </table>
</div>
