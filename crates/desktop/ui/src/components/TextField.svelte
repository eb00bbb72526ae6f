<!-- @component A setting that is typed. An empty field is `null`, and a refused value gives way to the saved one. -->
<script lang="ts">
  interface Props {
    label: string;
    value: string | number | null;
    onchange: (text: string | null) => Promise<unknown>;
    placeholder?: string;
  }
  const { label, value, onchange, placeholder }: Props = $props();

  async function save({ currentTarget: input }: { currentTarget: HTMLInputElement }) {
    await onchange(input.value.trim() || null);
    input.value = String(value ?? "");
  }
</script>

<input size="14" aria-label={label} placeholder={placeholder ?? label} value={value ?? ""} onchange={save} />
