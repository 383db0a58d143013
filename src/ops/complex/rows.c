/* The table's functions of complex numbers. */
#include "ops/row.h"

#define GROUP "Complex numbers"

static const rv_row rows[] = {
    {{"complex", GROUP, "real, imag",
      "Complex numbers from their parts, which broadcast: c64 from floats of 32 bits or fewer, and otherwise c128.",
      "complex([1, 3], 2)", "{\"real\": [1.0, 3.0], \"imag\": [2.0, 2.0]}"},
     .of_two = rv_complex},
    {{"real", GROUP, "z", "The real part.", "real(complex(1, 2))", "1.0"}, .of_one = rv_real},
    {{"imag", GROUP, "z", "The imaginary part, which is 0 for a real number.", "imag(complex(1, 2))", "2.0"},
     .of_one = rv_imag},
    {{"conj", GROUP, "z", "The complex conjugate.", "conj(complex(1, 2))", "{\"real\": 1.0, \"imag\": -2.0}"},
     .of_one = rv_conj},
    {{"angle", GROUP, "z", "The argument in radians, from -pi to pi.", "angle(complex(0, 2)) / pi", "0.5"},
     .of_one = rv_angle},
};

const rv_row_group rv_complex_rows = {rows, RV_COUNT(rows)};
