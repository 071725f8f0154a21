import { createRanking, type Described } from "../ranking.ts";

/** For people, who type the start of a word: those that hold every piece typed, best first. */
export function createSkillSearch<T extends Described>(skills: T[]): (query: string) => T[] {
  const rank = createRanking(skills, (skill) => skill);
  return (query) => {
    const pieces = query.toLowerCase().split(/\s+/);
    const ranked = rank(query);
    const holding = [...new Set([...ranked, ...skills])].filter(({ name, description }) => {
      const text = `${name} ${description}`.toLowerCase();
      return pieces.every((piece) => text.includes(piece));
    });
    return holding.length > 0 ? holding : ranked;
  };
}
