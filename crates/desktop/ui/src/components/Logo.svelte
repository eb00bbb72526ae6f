<script lang="ts">
  import logo from "../../../icons/128x128.png";

  const { size }: { size: number } = $props();
</script>

<img src={logo} alt="" width={size} height={size} />
