<script lang="ts">
  import ChartColumn from "@lucide/svelte/icons/chart-column-stacked";
  import LayoutDashboard from "@lucide/svelte/icons/layout-dashboard";
  import Plug from "@lucide/svelte/icons/plug";
  import Settings from "@lucide/svelte/icons/settings-2";

  import Logo from "./components/Logo.svelte";
  import RefreshStatus from "./components/RefreshStatus.svelte";
  import { t } from "./i18n/text.svelte";
  import { app, pages } from "./state/app.svelte";

  const icons = { overview: LayoutDashboard, explore: ChartColumn, sources: Plug, settings: Settings };
</script>

<aside>
  <p class="brand"><Logo size={26} /><span class="detail">tokledger</span></p>
  <nav class="stack">
    {#each pages as page (page)}
      {const Icon = $derived(icons[page])}
      <button
        aria-label={t(`page.${page}`)}
        aria-current={app.page === page ? "page" : undefined}
        onclick={() => (app.page = page)}
      >
        <Icon size={17} /><span class="detail">{t(`page.${page}`)}</span>
      </button>
    {/each}
  </nav>
  <RefreshStatus />
</aside>

<style>
  aside {
    display: grid;
    grid-template: auto 1fr auto / minmax(0, 1fr);
    gap: 20px;
    width: 196px;
    padding: 24px 12px 14px;
    overflow-y: auto;
    border-right: 1px solid var(--line);
    background: var(--side);
  }
  .brand,
  button {
    display: flex;
    align-items: center;
    gap: 10px;
  }
  .brand {
    padding-left: 5px;
    font-size: 1.18rem;
    font-weight: 600;
    letter-spacing: -0.02em;
  }
  nav {
    gap: 2px;
  }
  button {
    height: 35px;
    padding: 0 10px;
    border-radius: 8px;
    color: var(--muted);
    font-weight: 500;
  }
  button:hover {
    color: var(--text);
  }
  button[aria-current] {
    background: var(--accent-soft);
    color: var(--accent);
  }
  @media (width < 900px) {
    aside {
      width: 54px;
      padding-inline: 8px;
    }
    aside :global(.detail) {
      display: none;
    }
  }
</style>
