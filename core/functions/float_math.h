/* The functions of floats that row functions and kernels share, and the C library lacks. Neither reports errors. */
#pragma once

/* Equals pow to the last bit. */
double wn_power(double base, double exponent);

/* Exact where the answer is a simple fraction. NaN unless the base is positive. */
double wn_logarithm(double base, double x);
