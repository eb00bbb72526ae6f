<script lang="ts">
  interface Props {
    label: string;
    value: number;
    max?: number;
    color?: string;
    role?: "meter" | "progressbar";
  }
  const { label, value, max = 1, color = "--series-0", role = "meter" }: Props = $props();
</script>

<div {role} aria-label={label} aria-valuemin={0} aria-valuemax={max} aria-valuenow={Math.min(value, max)}>
  <div class="fill" style:width="{Math.min(value / max, 1) * 100}%" style:background="var({color})"></div>
</div>

<style>
  div {
    height: 6px;
    border-radius: 3px;
    background: var(--heat-0);
  }
</style>
