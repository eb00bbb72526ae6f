<!-- @component Shows the saved state: it moves only once the change has succeeded. -->
<script lang="ts">
  interface Props {
    label: string;
    isOn: boolean;
    onchange: (isOn: boolean) => void;
    disabled?: boolean;
  }
  const { label, isOn, onchange, disabled }: Props = $props();

  function onclick(event: Event) {
    event.preventDefault();
    onchange(!isOn);
  }
</script>

<input type="checkbox" role="switch" aria-label={label} checked={isOn} {disabled} {onclick} />
