<script lang="ts">
  import Card from "../../components/Card.svelte";
  import RemoveButton from "../../components/RemoveButton.svelte";
  import Select from "../../components/Select.svelte";
  import Setting from "../../components/Setting.svelte";
  import { homePath } from "../../i18n/names";
  import { t } from "../../i18n/text.svelte";
  import { ask } from "../../ipc/client";
  import type { AppSetup } from "../../ipc/types";
  import { app } from "../../state/app.svelte";

  const { setup }: { setup: AppSetup } = $props();

  let agent = $state("claude");
  let label = $state("");

  function add() {
    void app.change(async () => {
      if (await ask("add_root", { agent, label: label.trim() || null })) {
        label = "";
        await ask("refresh", null);
      }
    });
  }
</script>

<Card title={t("sources.roots")} note={t("sources.roots_note")}>
  {#snippet actions()}
    <Select
      label={t("dimension.agent")}
      options={setup.agents.map(({ id, name }) => [id, name])}
      value={agent}
      onchange={(id) => (agent = id)}
    />
    <input size="14" aria-label={t("field.name")} placeholder={t("field.name")} bind:value={label} />
    <button class="button primary" onclick={add}>{t("sources.add_root")}</button>
  {/snippet}
  {#each setup.settings.sources.roots as root, index (index)}
    <Setting
      label={[app.agentName(root.agent), root.label].filter(Boolean).join(" · ")}
      note={homePath(root.path)}
    >
      <RemoveButton
        name={root.label ?? root.path}
        onclick={() => app.edit({ action: "remove", key: "sources.roots", index })}
      />
    </Setting>
  {/each}
</Card>
