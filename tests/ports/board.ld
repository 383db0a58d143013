/* qemu's mps2-an500. The emulator loads the data in place. */
MEMORY { code : ORIGIN = 0, LENGTH = 4M  ram : ORIGIN = 0x20000000, LENGTH = 4M }
SECTIONS {
  .text : { KEEP(*(.vectors)) *(.text*) KEEP(*(.init)) KEEP(*(.fini)) *(.rodata*) } > code
  .ARM.exidx : { *(.ARM.exidx*) } > code
  .init_array : { __init_array_start = .; KEEP(*(.init_array*)) __init_array_end = .; } > code
  .data : { *(.data*) } > ram
  .bss : { __bss_start__ = .; *(.bss*) . = ALIGN(8); __bss_end__ = .; end = .; __end__ = .; } > ram
  __StackLimit = end;
  __StackTop = ORIGIN(ram) + LENGTH(ram);
  arena_start = 0x60000000;
  arena_end = arena_start + 16M;
}
