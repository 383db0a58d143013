/* The logarithm of a sum of exponentials: the greater operand, plus log(1 + exp(-gap)). Where the two nearly cancel,
 * the result has fewer digits than they do, so f32 is done in f64. */

APART vf64 rule_log_add_exp_f64(vf64 a, vf64 b) {
    vf64 greater = SELECT(a > b, a, b), lesser = SELECT(a > b, b, a), gap = lesser - greater;
    /* The exponential would magnify the rounding of the gap. */
    vf64 taken = lesser - gap, lost = (lesser - (gap + taken)) + (taken - greater);
    vf64 ratio = rule_exp_f64(SELECT(a == b, splat_f64(0), gap));
    return greater + log_of_one_plus_f64(fma_f64(ratio, SELECT(gap > -800, lost, splat_f64(0)), ratio));
}

APART vf32 rule_log_add_exp_f32(vf32 a, vf32 b) {
    union {
        vf32 whole;
        f32 halves[2][LANES(f64)];
    } x = {a}, y = {b};
    for (int k = 0; k < 2; k++)
        store_f64_as_f32(x.halves[k], rule_log_add_exp_f64(load_f32_as_f64(x.halves[k]), load_f32_as_f64(y.halves[k])));
    return x.whole;
}
