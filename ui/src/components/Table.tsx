import type { ComponentProps } from "react";

export function TableHead({ columns }: { columns: string[] }) {
  return (
    <thead>
      <tr>
        {columns.map((column) => (
          <th key={column}>{column}</th>
        ))}
      </tr>
    </thead>
  );
}

/** `children` are its rows. */
export function Table({
  columns,
  className = "",
  children,
  ...table
}: ComponentProps<"table"> & { columns: string[] }) {
  return (
    <table className={`table ${className}`} {...table}>
      <TableHead columns={columns} />
      <tbody>{children}</tbody>
    </table>
  );
}
