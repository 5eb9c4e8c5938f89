// regime.Momentum for Stan, on its built-in forward algorithm and with constants dropped.
data {
  int<lower=2> T;
  vector[T] y;
  real<lower=0> sticky;
}
parameters {
  vector[2] alpha;
  real<lower=0> rho;
  vector<lower=0, upper=1>[2] p;
  vector<lower=0>[2] sigma;
  real<lower=0, upper=1> x0;
  real y0;
}
model {
  alpha ~ normal(0, 0.1);
  rho ~ normal(1, 0.1);
  p ~ beta(sticky, 2);
  sigma ~ cauchy(0, 1);
  x0 ~ beta(2, 2);
  y0 ~ normal(0, 0.1);

  matrix[2, 2] P = [[p[1], 1 - p[1]], [1 - p[2], p[2]]];
  vector[T] walk = (y - alpha[1]) / sigma[1];
  vector[T] carried = (y - alpha[2] - rho * append_row(y0, y[1:(T - 1)])) / sigma[2];
  matrix[2, T] log_b = append_row((-0.5 * square(walk) - log(sigma[1]))',
                                  (-0.5 * square(carried) - log(sigma[2]))');
  target += hmm_marginal(log_b, P, ([x0, 1 - x0] * P)');
}
