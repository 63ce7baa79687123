/** Set by the bundler. A page has no sampler and no helper, and its runtime has no room for their code. */
declare const ON_NODE: boolean;
