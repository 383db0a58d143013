/* What is known of each instruction beforehand, and which file writes it. */
#include "emit/writer.h"
#include "kernels/convert.h"

void rv_study_values(rv_nest_writer *n) {
    const rv_convert_kernels *converts = rv_convert_for(n->cx->isa);
    for (int i = 0; i < n->nest->instruction_count; i++) {
        const rv_instruction *own = &n->instructions[i];
        rv_value_note *note = &n->values[i];
        *note = (rv_value_note){.takes_vectors = own->kind == RV_MAP_IS && rv_rule_takes_vectors(n, own)};
        if (own->kind == RV_LOAD_IS && n->w->stages[own->stage].is_number) {
            note->is_number = true;
            note->number.u64 = rv_bits_given(n->w->bound, own->stage);
        } else if (own->kind == RV_CAST_IS && own->faulting_part == RV_NONE && n->values[own->in[0]].is_number) {
            note->is_number = true;
            converts->cast(&note->number, own->dtype, &n->values[own->in[0]].number, n->instructions[own->in[0]].dtype,
                           1);
        }
    }
}

void rv_write_instruction(rv_nest_writer *n, int value) {
    const rv_instruction *own = &n->instructions[value];
    if (rv_is_written_in_place(n, value)) return;
    n->values[value].scope = n->scope;
    switch (own->kind) {
    case RV_LOAD_IS: rv_define(n, value, rv_load_text(n, own)); break;
    case RV_FETCH_IS: rv_write_fetch(n, value); break;
    case RV_POSITION_IS:
        rv_define(n, value, rv_printed(n->cx, "(%s)(%s)", rv_c_type(own->dtype), rv_position_text(n, own->position)));
        break;
    case RV_MAP_IS: rv_write_map(n, value); break;
    case RV_CAST_IS: rv_write_cast(n, value); break;
    case RV_STORE_IS: rv_write_store(n, own); break;
    case RV_TOTAL_IS:
    case RV_SCAN_IS:
    case RV_CARRY_IS:
    case RV_NEXT_IS: rv_write_fold_step(n, value); break;
    }
}
