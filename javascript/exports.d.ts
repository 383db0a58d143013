/** An address in the instance's memory. 0 is NULL. */
export type Pointer = number;

/** What ravel.wasm exports: some of the library's rv_ functions, and the js_ functions of bridge.c. */
export interface Exports {
    memory: WebAssembly.Memory;
    _initialize(): void;
    emscripten_stack_get_current(): Pointer;

    rv_scout(bytes: number): void;

    rv_version(): Pointer;
    rv_begin(cx: Pointer): void;
    rv_end(cx: Pointer): number;
    rv_error(cx: Pointer): number;
    rv_message(cx: Pointer): Pointer;
    rv_raise(cx: Pointer, status: number, message: Pointer): void;

    rv_bool(cx: Pointer, value: boolean): Pointer;
    rv_int(cx: Pointer, value: bigint): Pointer;
    rv_uint(cx: Pointer, value: bigint): Pointer;
    rv_float(cx: Pointer, value: number): Pointer;
    rv_null(cx: Pointer): Pointer;
    rv_string_sized(cx: Pointer, text: Pointer, bytes: number): Pointer;
    rv_list(cx: Pointer, items: Pointer, count: bigint): Pointer;
    rv_record(cx: Pointer, names: Pointer, values: Pointer, count: bigint): Pointer;
    rv_cast(cx: Pointer, x: Pointer, dtype: number): Pointer;

    rv_share(value: Pointer): Pointer;
    rv_keep(cx: Pointer, value: Pointer): Pointer;
    rv_hand_over(cx: Pointer, value: Pointer): Pointer;
    rv_recycle(cx: Pointer, value: Pointer): void;
    rv_discard(cx: Pointer, value: Pointer): void;

    rv_kind_of(value: Pointer): number;
    rv_dtype_of(value: Pointer): number;
    rv_length(value: Pointer): bigint;
    rv_data(value: Pointer): Pointer;
    rv_contiguous(cx: Pointer, x: Pointer): Pointer;
    rv_item(cx: Pointer, array: Pointer, index: bigint): Pointer;
    rv_field_at(cx: Pointer, record: Pointer, index: bigint): Pointer;
    rv_keys(cx: Pointer, record: Pointer): Pointer;
    rv_to_string(cx: Pointer, atom: Pointer): Pointer;

    rv_compile(cx: Pointer, source: Pointer): Pointer;
    rv_invoke(cx: Pointer, f: Pointer, names: Pointer, args: Pointer, count: number): Pointer;
    rv_explain(cx: Pointer, f: Pointer, names: Pointer, args: Pointer, count: number): Pointer;

    js_context(): Pointer;
    js_bytes_in_use(cx: Pointer): number;
    js_sizes(): Pointer;
    js_shape(value: Pointer): number;
    js_blank(cx: Pointer, dtype: number, rank: number): Pointer;
    js_literal(cx: Pointer, numbers: Pointer, areWhole: boolean): Pointer;
    js_read(cx: Pointer, bytes: Pointer, name: Pointer, format: number, encoding: Pointer, separator: number,
        header: number, decimalComma: number, keepEmptyRows: number, keepTotals: number, rowNames: boolean,
        skipLines: number): Pointer;
    js_as_c(cx: Pointer, source: Pointer, name: Pointer, header: Pointer, names: Pointer, inputs: Pointer,
        count: number): Pointer;
}
