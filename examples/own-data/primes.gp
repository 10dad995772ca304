\\ gp -q primes.gp > primes.csv
print("p,represented");
foreach(primes(4000), p, print(p, ",", if(#qfbsolve(Qfb(1, 0, 5), p), "true", "false")));
quit
