<script lang="ts">
  import Card from "../../components/Card.svelte";
  import Dialog from "../../components/Dialog.svelte";
  import RemoveButton from "../../components/RemoveButton.svelte";
  import Select from "../../components/Select.svelte";
  import Setting from "../../components/Setting.svelte";
  import Switch from "../../components/Switch.svelte";
  import { dateTime } from "../../i18n/format";
  import { t } from "../../i18n/text.svelte";
  import { ask, type Output } from "../../ipc/client";
  import type { AppSetup } from "../../ipc/types";
  import { Answer } from "../../state/answer.svelte";
  import { app } from "../../state/app.svelte";

  const { setup }: { setup: AppSetup } = $props();

  const usualPort = 4318;
  const port = $derived(setup.settings.desktop.receiver_port);
  const agents = ["claude", "codex", "gemini", "gen-ai"];
  const tokens = new Answer("tokens", () => null);
  let agent = $state("claude");
  let instructions = $state.raw<Output<"telemetry_setup">>();

  function connect() {
    void app.change(async () => {
      if (port === null)
        await ask("change_settings", [{ action: "set", key: "desktop.receiver_port", value: usualPort }]);
      const { secret } = await ask("issue_token", agent);
      instructions = await ask("telemetry_setup", { agent, port: port ?? usualPort, secret });
    });
  }
</script>

<Card title={t("telemetry.title")} note={t("telemetry.note")}>
  {#snippet actions()}
    <Select
      label={t("dimension.agent")}
      options={agents.map((id) => [id, app.agentName(id)])}
      value={agent}
      onchange={(id) => (agent = id)}
    />
    <button class="button" onclick={connect}>{t("telemetry.connect")}</button>
  {/snippet}
  <Setting label={t("telemetry.receive")} note={port === null ? undefined : `127.0.0.1:${port}`}>
    <Switch
      label={t("telemetry.receive")}
      isOn={port !== null}
      onchange={(isOn) => app.set("desktop.receiver_port", isOn ? usualPort : null)}
    />
  </Setting>
  {#each tokens.value ?? [] as token (token.id)}
    <Setting label={app.agentName(token.agent)} note="{token.id} · {dateTime(token.created_at)}">
      <RemoveButton name={token.id} onclick={() => app.change(() => ask("revoke_token", token.id))} />
    </Setting>
  {/each}
</Card>

{#if instructions}
  <Dialog title={app.agentName(instructions.agent)} onclose={() => (instructions = undefined)}>
    <p>{t("telemetry.paste", { place: instructions.place })}</p>
    <pre>{instructions.text}</pre>
  </Dialog>
{/if}
