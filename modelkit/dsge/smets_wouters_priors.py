"""The priors of Smets and Wouters (2007), with their posterior mode as each starting value."""

from modelkit.dsge.parameter import Parameter

PARAMETERS = {
    "r_pi": Parameter("Policy response to inflation", 2.0295, "normal", 1.5, 0.25, (1, 3)),
    "r_y": Parameter("Policy response to the gap", 0.0847, "normal", 0.125, 0.05, (0.001, 0.5)),
    "r_dy": Parameter(
        "Policy response to the gap's change", 0.2229, "normal", 0.125, 0.05, (0.001, 0.5)
    ),
    "rho": Parameter("Interest-rate smoothing", 0.8153, "beta", 0.75, 0.1, (0.5, 0.975)),
    "xi_p": Parameter("Price stickiness", 0.6563, "beta", 0.5, 0.1, (0.5, 0.95)),
    "xi_w": Parameter("Wage stickiness", 0.7375, "beta", 0.5, 0.1, (0.3, 0.95)),
    "h": Parameter("Habit in consumption", 0.7124, "beta", 0.7, 0.1, (0.001, 0.99)),
    "varphi": Parameter("Investment adjustment cost", 5.4882, "normal", 4, 1.5, (2, 15)),
    "sigma_c": Parameter("Reluctance to shift spending", 1.3952, "normal", 1.5, 0.375, (0.25, 3)),
    "sigma_l": Parameter("Inverse Frisch elasticity", 1.9199, "normal", 2, 0.75, (0.25, 10)),
    "iota_p": Parameter("Price indexation", 0.2284, "beta", 0.5, 0.15, (0.01, 0.99)),
    "iota_w": Parameter("Wage indexation", 0.5920, "beta", 0.5, 0.15, (0.01, 0.99)),
    "psi": Parameter("Utilisation cost", 0.5472, "beta", 0.5, 0.15, (0.01, 1)),
    "phi_p": Parameter("One plus the fixed-cost share", 1.6150, "normal", 1.25, 0.125, (1, 3)),
    "alpha": Parameter("Capital share", 0.1928, "normal", 0.3, 0.05, (0.01, 1)),
    "pi_bar": Parameter("Mean inflation", 0.8180, "gamma", 0.625, 0.1, (0.1, 2)),
    "beta_rate": Parameter("Rate of time preference", 0.1607, "gamma", 0.25, 0.1, (0.01, 2)),
    "l_bar": Parameter("Mean hours", -0.1031, "normal", 0, 2, (-10, 10)),
    "gamma_bar": Parameter("Trend growth", 0.4320, "normal", 0.4, 0.1, (0.1, 0.8)),
    "rho_a": Parameter(
        "Persistence of productivity shocks", 0.9588, "beta", 0.5, 0.2, (0.01, 0.9999)
    ),
    "rho_b": Parameter(
        "Persistence of risk premium shocks", 0.1824, "beta", 0.5, 0.2, (0.01, 0.9999)
    ),
    "rho_g": Parameter("Persistence of spending shocks", 0.9762, "beta", 0.5, 0.2, (0.01, 0.9999)),
    "rho_i": Parameter(
        "Persistence of investment shocks", 0.7096, "beta", 0.5, 0.2, (0.01, 0.9999)
    ),
    "rho_r": Parameter("Persistence of policy shocks", 0.1271, "beta", 0.5, 0.2, (0.01, 0.9999)),
    "rho_p": Parameter(
        "Persistence of price mark-up shocks", 0.9038, "beta", 0.5, 0.2, (0.01, 0.9999)
    ),
    "rho_w": Parameter(
        "Persistence of wage mark-up shocks", 0.9719, "beta", 0.5, 0.2, (0.001, 0.9999)
    ),
    "mu_p": Parameter("MA term of the price mark-up", 0.7449, "beta", 0.5, 0.2, (0.01, 0.9999)),
    "mu_w": Parameter("MA term of the wage mark-up", 0.8881, "beta", 0.5, 0.2, (0.01, 0.9999)),
    "rho_ga": Parameter(
        "Spending's response to productivity", 0.5261, "normal", 0.5, 0.25, (0.01, 2)
    ),
    "sd_a": Parameter("Size of productivity shocks", 0.4518, "invgamma", 0.1, 2, (0.01, 3)),
    "sd_b": Parameter("Size of risk premium shocks", 0.2425, "invgamma", 0.1, 2, (0.025, 5)),
    "sd_g": Parameter("Size of spending shocks", 0.5200, "invgamma", 0.1, 2, (0.01, 3)),
    "sd_i": Parameter("Size of investment shocks", 0.4501, "invgamma", 0.1, 2, (0.01, 3)),
    "sd_r": Parameter("Size of policy shocks", 0.2398, "invgamma", 0.1, 2, (0.01, 3)),
    "sd_p": Parameter("Size of price mark-up shocks", 0.1411, "invgamma", 0.1, 2, (0.01, 3)),
    "sd_w": Parameter("Size of wage mark-up shocks", 0.2444, "invgamma", 0.1, 2, (0.01, 3)),
}
