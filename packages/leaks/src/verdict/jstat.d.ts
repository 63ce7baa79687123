declare module "jstat" {
  const jStat: {
    mean(values: number[]): number;
    variance(values: number[], ofSample: boolean): number;
    /** The regularised incomplete beta function. */
    ibeta(x: number, a: number, b: number): number;
    studentt: { inv(probability: number, degreesOfFreedom: number): number };
  };
  export default jStat;
}
