<script lang="ts">
  import Logo from "../../components/Logo.svelte";
  import { t } from "../../i18n/text.svelte";
  import { app } from "../../state/app.svelte";

  const { isLooking }: { isLooking: boolean } = $props();
</script>

<section class="stack">
  <Logo size={56} />
  <h2>{t(isLooking ? "welcome.reading" : "welcome.empty")}</h2>
  {#if !isLooking}
    <p>{t("welcome.advice")}</p>
    <p class="row">
      <button class="button primary" onclick={() => (app.page = "sources")}>{t("sources.add_root")}</button>
      <button class="button" onclick={() => app.refresh()}>{t("action.refresh")}</button>
    </p>
  {/if}
  <p class="muted">{t("welcome.privacy")}</p>
</section>

<style>
  section {
    justify-items: center;
    max-width: 480px;
    margin: 17vh auto 0;
    text-align: center;
  }
  h2 {
    font-size: 1.4rem;
  }
</style>
