<script lang="ts">
  import X from "@lucide/svelte/icons/x";
  import { MediaQuery } from "svelte/reactivity";

  import Notice from "./components/Notice.svelte";
  import { t } from "./i18n/text.svelte";
  import Explore from "./pages/explore/Explore.svelte";
  import Overview from "./pages/overview/Overview.svelte";
  import Restore from "./pages/settings/Restore.svelte";
  import Settings from "./pages/settings/Settings.svelte";
  import Sources from "./pages/sources/Sources.svelte";
  import Sidebar from "./Sidebar.svelte";
  import { app, pages } from "./state/app.svelte";

  const systemIsDark = new MediaQuery("prefers-color-scheme: dark");

  $effect.pre(() => {
    const theme = app.setup?.settings.desktop.theme ?? (systemIsDark.current ? "dark" : "light");
    document.documentElement.dataset.theme = theme;
    app.isDark = theme === "dark";
  });

  function onkeydown(event: KeyboardEvent) {
    const hasModifier = event.ctrlKey || event.metaKey;
    const page = hasModifier && pages[Number(event.key) - 1];
    if (page) app.page = page;
    else if (event.key === "F5" || (hasModifier && event.key === "r")) void app.refresh();
    else return;
    event.preventDefault();
  }

  function catchUp() {
    if (!document.hidden) void app.reload();
  }

  void app.start();
  setInterval(() => app.keepTime(), 10 * 60_000);
</script>

<svelte:window {onkeydown} />
<svelte:document onvisibilitychange={catchUp} />

{#if app.failure}
  <main class="stack failure">
    <h1>{t("failure.title")}</h1>
    <Notice>{app.failure}</Notice>
    <p class="muted">{t("failure.advice")}</p>
    <div class="row">
      <button class="button primary" onclick={() => app.refresh()}>{t("action.retry")}</button><Restore />
    </div>
  </main>
{:else if app.setup}
  <div class="window">
    <Sidebar />
    {#key app.page}
      <main>
        <div class="stack page">
          {#each new Set( [app.setup.receiver_error, app.status?.settings_error, ...(app.status?.sources ?? []).map(({ error }) => error)] ) as cause (cause)}
            {#if cause}<Notice>{t("refresh.failed", { cause })}</Notice>{/if}
          {/each}
          {#if app.status?.is_paused}<Notice tone="warn">{t("refresh.paused_note")}</Notice>{/if}
          {#if app.page === "overview"}
            <Overview setup={app.setup} />
          {:else if app.page === "explore"}
            <Explore setup={app.setup} />
          {:else if app.page === "sources"}
            <Sources setup={app.setup} />
          {:else}
            <Settings setup={app.setup} />
          {/if}
        </div>
      </main>
    {/key}
  </div>
{/if}
{#if app.toast}
  <div class={["toast", { error: app.toast.isError }]} role={app.toast.isError ? "alert" : "status"}>
    {app.toast.text}
    <button class="button quiet" aria-label={t("action.close")} onclick={() => (app.toast = undefined)}>
      <X size={15} />
    </button>
  </div>
{/if}

<style>
  .window {
    display: grid;
    grid-template-columns: auto minmax(0, 1fr);
    height: 100vh;
  }
  main {
    position: relative;
    padding: 20px clamp(12px, 2vw, 26px) 26px;
    overflow-y: auto;
  }
  .page {
    max-width: 1480px;
    margin: auto;
  }
  .failure {
    max-width: 640px;
    margin: 18vh auto 0;
  }
  .toast {
    position: fixed;
    right: 24px;
    bottom: 20px;
    z-index: 4;
    display: flex;
    align-items: center;
    gap: 12px;
    max-width: min(520px, 85vw);
    padding: 8px 8px 8px 16px;
    border: 1px solid var(--good);
    border-radius: 10px;
    background: var(--raised);
    box-shadow: var(--shadow);
    overflow-wrap: anywhere;
  }
  .toast.error {
    border-color: var(--bad);
    color: var(--bad);
  }
</style>
